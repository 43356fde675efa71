//! Requests that never reached AWS, or the service that hands out credentials.

use super::{phrase, wrapper};

/// How Go, Python, Java and Node say that a connection failed.
pub const FAILURES: [&str; 14] = [
    "i/o timeout",
    "context deadline exceeded",
    "no such host",
    "connection refused",
    "network is unreachable",
    "no route to host",
    "server misbehaving",
    "TLS handshake timeout",
    "send request failed",
    "Could not connect to the endpoint URL",
    "Connect timeout on endpoint URL",
    "connect timed out",
    "connection timed out",
    "ETIMEDOUT",
];

/// How far from the failure its endpoint may stand.
const REACH: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Endpoint {
    /// The instance metadata service.
    Metadata,
    PodIdentityAgent,
    /// By its IAM prefix.
    Service(String),
}

/// The endpoint of the failure that `rest` starts with, if it is one of AWS's.
pub fn endpoint(before: &str, rest: &str) -> Option<Endpoint> {
    let mut lines = phrase::tail(before, REACH).rsplit('\n');
    let own = lines.next().unwrap_or_default();
    // Go's first SDK puts each cause on a line of its own.
    let earlier = lines.next().filter(|_| own.trim_start().starts_with("caused by"));
    let mut later = phrase::head(rest, REACH).lines();
    let rest = later.next().unwrap_or_default();
    let next = later.next().filter(|line| line.trim_start().starts_with("caused by"));
    let text =
        [earlier.unwrap_or_default(), " ", own, rest, " ", next.unwrap_or_default()].concat();
    let has = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
    if has(&["169.254.170.23", "fd00:ec2::23"]) {
        return Some(Endpoint::PodIdentityAgent);
    }
    if has(&["169.254.169.254", "fd00:ec2::254", "ec2imds"]) {
        return Some(Endpoint::Metadata);
    }
    let words = text
        .split(|character: char| !character.is_ascii_alphanumeric() && !".-".contains(character));
    let by_wrapper = || wrapper::last_service(&text);
    let by_credentials = || has(&["WebIdentity"]).then(|| "sts".to_owned());
    let service = words.rev().find_map(service_of_host).or_else(by_wrapper).or_else(by_credentials);
    service.map(Endpoint::Service)
}

/// `sts` for `sts.eu-west-1.amazonaws.com`. A cluster's API server and a load balancer are the user's own.
fn service_of_host(host: &str) -> Option<String> {
    let suffixes = [".amazonaws.com", ".amazonaws.com.cn", ".api.aws"];
    let front = suffixes.iter().find_map(|suffix| host.strip_suffix(suffix))?;
    let mut labels: Vec<_> = front.split('.').collect();
    if labels.last().is_some_and(|last| super::redaction::is_region(last)) {
        labels.pop();
    }
    match labels.as_slice() {
        [_, _, .., "eks"] | [_, .., "elb" | "rds" | "compute" | "cache" | "es"] => None,
        [.., service, "dualstack" | "us-gov"] | [.., service] => wrapper::service_prefix(service),
        [] => None,
    }
}
