//! Turns the facts that a search found into a request that reads like a real one.

use std::collections::{BTreeSet, HashMap};

use super::budget::Exhausted;
use super::formula::Literal;
use super::pattern::variable_of;
use super::space::{RESOURCE, Space};
use super::strings::UNNAMED;
use super::value::{self, Demand};
use crate::iam::catalog::{self, KeyType};
use crate::iam::eval::{KeyValue, Request};
use crate::iam::policy::{Arn, Field, Truth};
use crate::text::hole::{self, Kind};

const ACCOUNTS: [&str; 3] = ["111122223333", "444455556666", "777788889999"];
const REGIONS: [&str; 3] = ["us-east-1", "us-west-2", "eu-west-1"];
const WORDS: [&str; 4] = ["example", "other", "x", "example/other"];

pub struct Builder<'a> {
    space: &'a Space<'a>,
    model: &'a [Literal],
    request: Request,
    /// The values of the keys so far, which are also those of policy variables.
    chosen: HashMap<String, String>,
    /// A value that policy variables should take if they can.
    hunch: Option<&'a str>,
}

impl<'a> Builder<'a> {
    pub fn new(
        space: &'a Space<'a>,
        model: &'a [Literal],
        blank: Request,
        hunch: Option<&'a str>,
    ) -> Self {
        Self { space, model, request: blank, chosen: HashMap::new(), hunch }
    }

    /// The request states every key that the model speaks of. It has yet to be replayed.
    pub fn build(mut self) -> Result<Request, Exhausted> {
        let variables = variables_in(self.space, self.model);
        let slots: BTreeSet<_> =
            self.model.iter().filter_map(|literal| self.space.slot_of(literal.fact)).collect();
        let mut keys: Vec<_> = slots.into_iter().filter(|&slot| slot != RESOURCE).collect();
        keys.sort_by_key(|&slot| !variables.contains(&self.space.slots[slot].lookup));
        for slot in keys {
            self.choose_key(slot, variables.contains(&self.space.slots[slot].lookup))?;
        }
        let demands = self.space.needs(self.model, RESOURCE).values.concat();
        self.request.resource = self.value(&demands, vec!["*".to_owned()])?;
        Ok(self.request)
    }

    fn choose_key(&mut self, number: usize, is_variable: bool) -> Result<(), Exhausted> {
        let (slot, needs) = (&self.space.slots[number], self.space.needs(self.model, number));
        let mut values = Vec::new();
        for demands in needs.values.iter().filter(|_| !needs.may_be_absent) {
            let hunch = self.hunch.filter(|_| is_variable).map(str::to_owned);
            let landmarks = value::landmarks(demands).filter(|values| !values.is_empty());
            let usual = landmarks.unwrap_or_else(|| self.usual(&slot.lookup));
            let value = self.value(demands, hunch.into_iter().chain(usual).collect())?;
            if !values.contains(&value) {
                values.push(value);
            }
        }
        if let [only] = values.as_slice() {
            self.chosen.insert(slot.lookup.clone(), only.clone());
        }
        let service = self.request.action.split(':').next().unwrap_or_default().to_lowercase();
        let is_sent = |twin: &&String| {
            service == "sts" || twin.to_lowercase().starts_with(&format!("{service}:"))
        };
        for key in [&slot.name].into_iter().chain(slot.twins.iter().filter(is_sent)) {
            self.request.context.set(key, KeyValue::Present(values.clone()));
        }
        Ok(())
    }

    /// What a key tends to hold.
    fn usual(&self, lookup: &str) -> Vec<String> {
        let owned = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect();
        match catalog::key_type(lookup) {
            _ if lookup.ends_with("region") => self.regions(),
            _ if lookup.ends_with("account") || lookup.ends_with("owner") => self.accounts(),
            _ if lookup.ends_with("service") && !lookup.starts_with("aws:") => {
                owned(&["ec2.amazonaws.com", "lambda.amazonaws.com"])
            }
            _ if lookup.ends_with(":sub") => owned(&["system:serviceaccount:default:example"]),
            Some(KeyType::Bool) => owned(&["true", "false"]),
            Some(KeyType::Numeric) => owned(&["1"]),
            Some(KeyType::Date) => owned(&["2030-01-01T00:00:00Z"]),
            Some(KeyType::IpAddress) => owned(&["203.0.113.10"]),
            Some(KeyType::Arn) => owned(&["arn:aws:iam::111122223333:role/example"]),
            _ => Vec::new(),
        }
    }

    fn regions(&self) -> Vec<String> {
        let requested = self.chosen.get("aws:requestedregion").cloned();
        let others = [hole::region(), format!("not-{}", hole::region())];
        requested.into_iter().chain(REGIONS.map(str::to_owned)).chain(others).collect()
    }

    fn accounts(&self) -> Vec<String> {
        let of_caller = self.request.caller.as_ref().map(|caller| caller.account.clone());
        let own = self.request.resource_account.clone().or(of_caller).filter(|id| !id.is_empty());
        let others = [hole::account(), "other-account".to_owned()];
        let stated = self.chosen.get("aws:resourceaccount").cloned();
        own.into_iter().chain(stated).chain(ACCOUNTS.map(str::to_owned)).chain(others).collect()
    }

    fn meets(&self, demands: &[Demand<'_>], value: &str) -> Truth {
        value::meets(demands, value, &|key| self.chosen.get(key).cloned())
    }

    /// The first of `usual` that surely meets the demands, or else what the search finds, made readable.
    fn value(&self, demands: &[Demand<'_>], usual: Vec<String>) -> Result<String, Exhausted> {
        if let Some(value) =
            usual.into_iter().find(|value| self.meets(demands, value) == Truth::Yes)
        {
            return Ok(value);
        }
        let found = value::text(demands, &self.space.budget)?.unwrap_or_default();
        let found = hole::fill(&found, |hole| {
            Some(self.chosen.get(&variable_of(hole)?).cloned().unwrap_or_else(|| WORDS[0].into()))
        });
        let Some(arn) = Arn::parse(&found) else {
            return Ok(self.best(demands, self.spellings(&found, demands), str::to_owned));
        };
        let mut fields = arn.fields().map(str::to_owned);
        let partitions = ["aws", "aws-cn"].map(str::to_owned).to_vec();
        let usual =
            [partitions, vec!["s3".to_owned()], self.regions(), self.accounts(), Vec::new()];
        for (field, mut choices) in Field::ALL.into_iter().skip(1).zip(usual) {
            let index = field as usize;

            // IAM's ARNs have no region, whatever a `*` there allows.
            let is_global = field == Field::Region
                && matches!(&*fields[Field::Service as usize], "iam" | "sts");
            if is_global || !fields[index].chars().all(|c| c == UNNAMED) {
                choices.clear();
            }
            choices
                .extend((field != Field::Resource && fields[index].is_empty()).then(String::new));
            choices.extend(self.spellings(&fields[index], demands));
            fields[index] = self.best(demands, choices, |choice| {
                let mut whole = fields.each_ref().map(String::as_str);
                whole[index] = choice;
                whole.join(":")
            });
        }
        Ok(fields.join(":"))
    }

    /// The first choice that does as well as any, once `within` has made it a whole value.
    fn best(
        &self,
        demands: &[Demand<'_>],
        choices: Vec<String>,
        within: impl Fn(&str) -> String,
    ) -> String {
        let score = |choice: &String| std::cmp::Reverse(self.meets(demands, &within(choice)));
        choices.into_iter().min_by_key(score).unwrap_or_default()
    }

    /// Ways to write `found` without [`UNNAMED`], the most readable first.
    fn spellings(&self, found: &str, demands: &[Demand<'_>]) -> Vec<String> {
        // Only text that holds a hole itself is surely not equal to it.
        let symbols =
            demands.iter().flat_map(|(test, _)| test.patterns()).flat_map(|p| p.symbols());
        let holes: BTreeSet<_> = symbols.filter_map(|symbol| hole::whole(&symbol.text)).collect();
        let holes = holes.into_iter().filter(|hole| {
            !matches!(hole.kind, Kind::Account | Kind::Region) && variable_of(*hole).is_none()
        });
        let unlike = holes.take(4).map(|hole| format!("not-{}", hole.text));
        let is_open =
            !found.ends_with(|c: char| c.is_alphanumeric() || c == UNNAMED || hole::is_part(c));
        let mut spellings = Vec::new();
        for word in
            WORDS[..3].iter().map(|word| (*word).to_owned()).chain(unlike).chain([WORDS[3].into()])
        {
            let filled = found.split(UNNAMED).collect::<Vec<_>>().join(&word);
            spellings.extend(is_open.then(|| format!("{filled}{word}")));
            spellings.extend(found.contains(UNNAMED).then_some(filled));
        }
        spellings.extend(["z", "0", "~"].map(|letter| found.replace(UNNAMED, letter)));
        spellings
    }
}

/// The keys that stand as policy variables in the model's tests.
pub fn variables_in(space: &Space<'_>, model: &[Literal]) -> BTreeSet<String> {
    holes_in(space, model).filter_map(variable_of).collect()
}

pub fn holes_in<'s>(
    space: &'s Space<'_>,
    model: &[Literal],
) -> impl Iterator<Item = hole::Hole<'s>> {
    let tests = model.iter().filter_map(|literal| space.predicate_of(literal.fact));
    let symbols = tests.flat_map(|test| test.patterns()).flat_map(|pattern| pattern.symbols());
    symbols.filter_map(|symbol| hole::whole(&symbol.text))
}
