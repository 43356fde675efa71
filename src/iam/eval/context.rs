//! The context keys that a request states.

use std::sync::Arc;

/// A key is present, absent or unknown. One that is surely present with an unknown value holds a hole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeyValue {
    Present(Vec<String>),
    Absent,
    Unknown,
}

impl KeyValue {
    pub fn one(value: impl Into<String>) -> Self {
        Self::Present(vec![value.into()])
    }

    pub fn values(&self) -> &[String] {
        match self {
            Self::Present(values) => values,
            Self::Absent | Self::Unknown => &[],
        }
    }
}

/// What a key is when it was not stated and cannot be derived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unstated {
    #[default]
    Absent,
    /// Unknown if AWS may send it for this check, and otherwise absent. A kind of tag that is
    /// marked as complete has no members but the stated ones.
    UnknownIfSent {
        request_tags_complete: bool,
        resource_tags_complete: bool,
        principal_tags_complete: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Stated {
    pub key: String,
    pub lookup: String,
    pub value: KeyValue,
}

/// Key names are case-insensitive; the first spelling is kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context {
    /// Shared, since most of a workload's requests carry the same tags.
    pub(super) stated: Vec<Arc<Stated>>,
    pub unstated: Unstated,
}

impl Context {
    pub fn new(unstated: Unstated) -> Self {
        Self { stated: Vec::new(), unstated }
    }

    /// States a key, replacing what it was. An empty list is an absent key.
    pub fn set(&mut self, key: impl Into<String>, value: KeyValue) {
        let key = key.into();
        let lookup = key.to_lowercase();
        let empty = matches!(&value, KeyValue::Present(values) if values.is_empty());
        let value = if empty { KeyValue::Absent } else { value };
        self.put(Arc::new(Stated { key, lookup, value }));
    }

    fn put(&mut self, new: Arc<Stated>) {
        match self.stated.iter_mut().find(|stated| stated.lookup == new.lookup) {
            Some(stated) if stated.key == new.key => *stated = new,
            Some(stated) => Arc::make_mut(stated).value.clone_from(&new.value),
            None => self.stated.push(new),
        }
    }

    pub fn set_one(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.set(key, KeyValue::one(value));
    }

    /// States `aws:RequestTag/…` for each tag, and `aws:TagKeys`.
    pub fn set_request_tags(&mut self, tags: &[(String, String)]) {
        for (key, value) in tags {
            self.set_one(["aws:RequestTag/", key].concat(), value);
        }
        if !tags.is_empty() {
            self.set(
                "aws:TagKeys",
                KeyValue::Present(tags.iter().map(|(key, _)| key.clone()).collect()),
            );
        }
    }

    /// States `aws:ResourceTag/…` for each tag. The service's own twin key follows from it.
    pub fn set_resource_tags(&mut self, tags: &[(String, String)]) {
        for (key, value) in tags {
            self.set_one(["aws:ResourceTag/", key].concat(), value);
        }
    }

    /// States everything that `other` states, over what is here.
    pub fn overlay(&mut self, other: &Self) {
        self.stated.reserve(other.stated.len());
        other.stated.iter().for_each(|stated| self.put(Arc::clone(stated)));
    }

    /// States what `other` states and this does not.
    pub fn underlay(&mut self, other: &Self) {
        self.stated.reserve(other.stated.len());
        for stated in &other.stated {
            if self.get(&stated.lookup).is_none() {
                self.stated.push(Arc::clone(stated));
            }
        }
    }

    /// What was stated for `lookup`, which is in lower case.
    pub fn get(&self, lookup: &str) -> Option<&KeyValue> {
        self.stated.iter().find(|stated| stated.lookup == lookup).map(|stated| &stated.value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &KeyValue)> {
        self.stated.iter().map(|stated| (stated.key.as_str(), &stated.value))
    }
}
