//! What the words around a message say, where the message itself names no action.

use super::matching::{self, bare_name};
use crate::iam::catalog;
use crate::iam::policy::Arn;
use crate::iam::policy::arn::partition_of;
use crate::input::errors::{Denial, Incident, Sighting, mentions, redaction};
use crate::simulate::Simulation;
use crate::workload::{self, ServicePhrase};

/// In the name of every image in ECR.
pub const REGISTRY: &str = ".dkr.ecr.";

/// Ends the ARN of an object whose key the message does not give.
pub const ANY_KEY: &str = "<key>";

/// A message may be wrapped over this many lines.
const NEAR_LINES: usize = 3;

/// Gives each such deny its call, its resource and the service's phrase, as far as they are there.
pub fn complete(incident: &mut Incident) {
    let phrases: Vec<_> = phrases_in(incident).map(|(phrase, seen)| (phrase, seen.line)).collect();
    for denial in incident.denials.iter_mut().filter(|denial| denial.action.is_none()) {
        let near = phrases.iter().find(|(_, line)| line.abs_diff(denial.line) <= NEAR_LINES);
        denial.phrase = near.map(|(phrase, _)| *phrase);
        read_words(denial);
    }
}

/// A deny for each of the services' phrases that nothing has accounted for.
pub fn unexplained_phrases(incident: &Incident, found: &Simulation) -> Vec<Denial> {
    let mut denials: Vec<Denial> = Vec::new();
    for (phrase, seen) in phrases_in(incident) {
        let actions =
            phrase.dependent_of(&phrase.call).map_or(&[][..], |dependent| &dependent.actions);
        let is_known = found.results.iter().any(|result| actions.contains(&result.request.action))
            || incident.denials.iter().chain(&denials).any(|denial| {
                denial.line == seen.line || denial.phrase.is_some_and(|own| own.on == phrase.on)
            });
        if !is_known {
            let lead_in = seen.excerpt.clone();
            let mut denial = Denial {
                phrase: Some(phrase),
                lead_in,
                line: seen.line,
                count: 1,
                ..Denial::default()
            };
            read_words(&mut denial);
            denials.push(denial);
        }
    }
    denials
}

fn phrases_in(incident: &Incident) -> impl Iterator<Item = (&'static ServicePhrase, &Sighting)> {
    let all = workload::service_phrases().iter();
    all.filter_map(|phrase| Some((phrase, incident.sighting(&phrase.text)?)))
}

fn read_words(denial: &mut Denial) {
    let text = [denial.lead_in.as_str(), " ", &denial.trailer].concat();
    if denial.call.is_none() {
        let service = denial.service.as_deref();
        denial.call = call_in(&text, service).or_else(|| look_up_in(&text, service));
    }
    if let Some(phrase) = denial.phrase {
        let is_usable = |action: String| phrase.dependent_of(&action).is_some();
        if !matching::action_of_call(denial).is_some_and(is_usable) {
            let (service, call) = phrase.call.split_once(':').unwrap_or_default();
            (denial.service, denial.call) = (Some(service.to_owned()), Some(call.to_owned()));
        }
    }
    if denial.region.is_none() {
        let is_known = |word: &&str| catalog::regions().any(|(region, _)| region == *word);
        let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        denial.region = words.find(is_known).map(str::to_owned);
    }
    if let (None, Some(action)) = (&denial.resource, matching::action_of_call(denial)) {
        let partition = denial.region.as_deref().map_or("aws", partition_of);
        denial.resource = resource_in(&text, &action, partition);
    }
}

/// The last word that is an API call's name, as in `ListObjectsV2 failed`.
fn call_in(text: &str, service: Option<&str>) -> Option<String> {
    let is_compound = |word: &&str| {
        word.starts_with(char::is_uppercase)
            && word.matches(char::is_uppercase).count() > 1
            && word.contains(char::is_lowercase)
    };
    // The CSI calls have the same names as EC2's, whichever driver serves them.
    let is_csi = |word: &str| {
        let verbs = [
            "CreateVolume",
            "DeleteVolume",
            "AttachVolume",
            "DetachVolume",
            "CreateSnapshot",
            "DeleteSnapshot",
        ];
        service != Some("ec2") && verbs.contains(&word)
    };

    let words = text.rsplit(|c: char| !c.is_ascii_alphanumeric());
    words
        .filter(is_compound)
        .find(|word| !is_csi(word) && is_call(word, service))
        .map(str::to_owned)
}

/// `DescribeImages` for "describing images". Other verbs often name a whole task, of which any call may have failed.
fn look_up_in(text: &str, service: Option<&str>) -> Option<String> {
    const MOST_NOUNS: usize = 3;
    let words: Vec<_> =
        text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect();
    let capitalised = |word: &&str| word[..1].to_uppercase() + &word[1..];
    words.iter().enumerate().rev().find_map(|(index, word)| {
        let verb = match word.to_lowercase().as_str() {
            "describe" | "describing" => "Describe",
            "list" | "listing" => "List",
            _ => return None,
        };
        let mut names = (1..=MOST_NOUNS).rev().filter_map(|count| {
            let nouns: String =
                words.get(index + 1..=index + count)?.iter().map(capitalised).collect();
            Some(format!("{verb}{nouns}"))
        });
        names.find(|name| is_call(name, service))
    })
}

fn is_call(name: &str, service: Option<&str>) -> bool {
    let (call, service) = (Some(name.to_owned()), service.map(str::to_owned));
    let action = matching::action_of_call(&Denial { call, service, ..Denial::default() });
    action.is_some_and(|action| catalog::knows_action(&action))
}

fn resource_in(text: &str, action: &str, partition: &str) -> Option<String> {
    let service = action.split(':').next()?;
    let words = || {
        let all = text.split([' ', '\n', '"', '\'', ',', '(', ')', '=']);
        all.map(|word| word.trim_end_matches([':', '.', ';'])).filter(|word| !word.is_empty())
    };
    let is_own = |word: &&str| {
        Arn::parse(word).is_some_and(|arn| arn.service == service)
            && catalog::action(action).is_some_and(|action| action.resource_for(word).is_some())
    };
    if let Some(arn) = words().rfind(is_own) {
        return Some(arn.to_owned());
    }
    match service {
        "ecr" if bare_name(action) != "GetAuthorizationToken" => repository_in(text),
        "s3" => {
            let is_name = |word: &&str| {
                word.contains(['-', '.']) && !word.contains(|c: char| c.is_uppercase() || c == ':')
            };
            let after_noun = words().zip(words().skip(1)).find_map(|(noun, name)| {
                Some(name).filter(|name| noun.eq_ignore_ascii_case("bucket") && is_name(name))
            });
            let path =
                words().filter_map(|word| word.strip_prefix("s3://")).next_back().or(after_noun)?;
            in_bucket(path, action, partition)
        }
        _ => None,
    }
}

/// A deny's resource without the placeholders that were added to make a whole ARN of it.
pub fn resource_as_given(denial: &Denial) -> Option<&str> {
    let arn = denial.resource.as_deref().map(|arn| arn.strip_suffix(ANY_KEY).unwrap_or(arn));
    denial.resource_name.as_deref().or(arn)
}

/// The ARN on which `action` is checked, for `BUCKET` or `BUCKET/KEY`.
pub fn in_bucket(path: &str, action: &str, partition: &str) -> Option<String> {
    let (bucket, key) = path.split_once('/').unwrap_or((path, ""));
    let known = catalog::action(action)?;
    let has = |kind: &str| known.resources().any(|entry| entry.resource_type.name == kind);
    let open = if key.is_empty() || key.ends_with('/') { ANY_KEY } else { "" };
    if has("object") {
        Some(format!("arn:{partition}:s3:::{bucket}/{key}{open}"))
    } else {
        has("bucket").then(|| format!("arn:{partition}:s3:::{bucket}"))
    }
}

/// The repository of the first image in `text` that is in ECR.
pub fn repository_in(text: &str) -> Option<String> {
    let mut words = text.split([' ', '"', '\'']).filter(|word| mentions(word, REGISTRY));
    words.find_map(|word| {
        let (front, rest) = word.split_once(REGISTRY)?;
        let (host, path) = rest.split_once('/')?;
        let (account, region) = (front.rsplit('/').next()?, host.split('.').next()?);
        let name = path.split([':', '@']).next()?;
        let is_url = front.contains("://") || name.is_empty();
        let partition = if redaction::is_region(region) { partition_of(region) } else { "aws" };
        (!is_url).then(|| format!("arn:{partition}:ecr:{region}:{account}:repository/{name}"))
    })
}
