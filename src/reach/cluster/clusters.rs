//! Which cluster each scope speaks of.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexMap;

use crate::iam::policy::{Truth, same_text};
use crate::input::inventory::{EksCluster, nearest};
use crate::reach::node::Id;
use crate::reach::place::Places;
use crate::text::{Located, Span, hole};

pub struct Cluster {
    pub name: Option<String>,
    pub place: usize,
    /// Its authentication mode, if that is stated.
    pub mode: Option<String>,
    /// By `NAMESPACE/NAME`, each with where it is first named.
    pub accounts: IndexMap<String, (Id, Span)>,
    pub hubs: IndexMap<Hub, Id>,
    /// The principals that have an access entry.
    pub members: Vec<Id>,
    /// Where the pods of a service account ask for their host.
    pub on_host: HashMap<Id, Span>,
    pub restricted: Vec<String>,
    /// The namespaces that Fargate takes whole.
    pub on_fargate: Vec<String>,
    pub node_roles: Vec<NodeRole>,
}

/// A right in the cluster that several principals may have.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Hub {
    Administrator,
    /// The service accounts of the namespaces that a pattern matches.
    Tokens(String),
    Nodes,
    NodeClass,
    AutoNodeClass,
    Group(String),
    User(String),
}

pub struct NodeRole {
    pub role: Id,
    pub span: Span,
    /// A node group or a node class has it. Otherwise the inputs only let its nodes join.
    pub is_group: bool,
    pub is_open_to_pods: Option<Located<bool>>,
}

pub struct Clusters {
    pub list: Vec<Cluster>,
    found: HashMap<(usize, Option<String>), usize>,
}

impl Clusters {
    pub fn new(places: &Places<'_>) -> Self {
        let mut clusters = Self { list: Vec::new(), found: HashMap::new() };
        for (place, each) in places.list.iter().enumerate() {
            for EksCluster { name, authentication_mode, .. } in &each.inventory.cluster.eks {
                let created = clusters.add(Some(&name.value), place);
                clusters.list[created].mode = authentication_mode.clone().map(|mode| mode.value);
            }
        }
        for (place, each) in places.list.iter().enumerate() {
            if let Some(name) = &each.inventory.cluster.name {
                clusters.at(place, Some(&name.value), places);
            }
        }
        clusters
    }

    fn add(&mut self, name: Option<&str>, place: usize) -> usize {
        self.list.push(Cluster {
            name: name.map(str::to_owned),
            place,
            mode: None,
            accounts: IndexMap::new(),
            hubs: IndexMap::new(),
            members: Vec::new(),
            on_host: HashMap::new(),
            restricted: Vec::new(),
            on_fargate: Vec::new(),
            node_roles: Vec::new(),
        });
        self.list.len() - 1
    }

    /// The cluster that a scope means by `name`, or without one: its own, one of a scope that it
    /// is linked with, or the one that lies nearest.
    pub fn at(&mut self, place: usize, name: Option<&str>, places: &Places<'_>) -> usize {
        let stated = places[place].inventory.cluster.name.as_ref().map(|name| name.value.as_str());
        let name = name.or(stated);
        let key = (place, name.map(str::to_owned));
        if let Some(&known) = self.found.get(&key) {
            return known;
        }
        let found = self.find(place, name, places).unwrap_or_else(|| self.add(name, place));
        self.found.insert(key, found);
        found
    }

    fn find(&self, place: usize, name: Option<&str>, places: &Places<'_>) -> Option<usize> {
        let own = &places[place];
        let likeness = |cluster: &Cluster| match name.zip(cluster.name.as_deref()) {
            Some((name, other)) => same_text(name, other),
            None => Truth::Unknown,
        };
        let mut possible: Vec<_> = (0..self.list.len()).collect();
        possible.retain(|&each| {
            let other = self.list[each].place;
            let is_known = !hole::any_in(&own.account) && !hole::any_in(&places[other].account);
            likeness(&self.list[each]) != Truth::No
                && same_text(&own.account, &places[other].account) != Truth::No
                && (is_known || !places.are_rivals(place, other))
        });
        let tests: [&dyn Fn(&Cluster) -> bool; 3] = [
            &|cluster| likeness(cluster) == Truth::Yes,
            &|cluster| cluster.place == place,
            &|cluster| places[cluster.place].environment == own.environment,
        ];
        for test in tests {
            if possible.iter().any(|&each| test(&self.list[each])) {
                possible.retain(|&each| test(&self.list[each]));
            }
        }
        let scope = |&each: &usize| places[self.list[each].place].scope();
        possible.sort_by_key(|each| Path::new(scope(each)));
        match nearest(own.scope(), &possible, scope, |_| true)[..] {
            [&only] => Some(only),
            _ => None,
        }
    }
}

impl Cluster {
    /// "cluster prod"
    pub fn title(&self) -> String {
        self.name.as_ref().map_or("the cluster".to_owned(), |name| format!("cluster {name}"))
    }
}
