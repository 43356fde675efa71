//! Errors that are no deny: what each means, and what the inputs show of its cause.

use super::{Answer, Paste, wiring, workload};
use crate::input::errors::{Endpoint, Incident, Sighting, Trouble};
use crate::workload::endpoint_advice;

/// Where the paste first shows that the program got no credentials, if it does.
pub fn lack_of_credentials(incident: &Incident) -> Option<&Sighting> {
    let said = incident
        .lookalikes
        .iter()
        .filter(|(lookalike, _)| lookalike.trouble == Trouble::Credentials);
    let unreached = incident
        .unreachable
        .iter()
        .filter(|(endpoint, _)| !matches!(endpoint, Endpoint::Service(_)));
    said.map(|(_, seen)| seen).chain(unreached.map(|(_, seen)| seen)).next()
}

/// Beside a deny that is accounted for, these are only notes.
pub fn explain(paste: &Paste<'_>, answer: &mut Answer) {
    let Incident { lookalikes, unreachable, denials, .. } = paste.incident;
    let mut meanings = Vec::new();
    for (lookalike, seen) in lookalikes {
        let kind = match lookalike.trouble {
            Trouble::Refusal(_) => "AWS refused to store a policy",
            _ => "no policy was asked",
        };
        meanings
            .push(format!("{kind} (`{}`, line {}): {}", seen.phrase, seen.line, lookalike.meaning));
    }
    let has_no_credentials =
        lookalikes.iter().any(|(lookalike, _)| lookalike.trouble == Trouble::Credentials);
    for (endpoint, seen) in unreachable {
        // An SDK names the call that waited for the credentials too.
        if !has_no_credentials || *endpoint == Endpoint::PodIdentityAgent {
            let meaning = about_endpoint(paste, endpoint, seen);
            meanings.push(format!(
                "no policy was asked (`{}`, line {}): {meaning}",
                seen.phrase, seen.line
            ));
        }
    }
    let of_provider =
        lookalikes.iter().find(|(lookalike, _)| lookalike.trouble == Trouble::Provider);
    if denials.is_empty() {
        let found = match (lack_of_credentials(paste.incident), of_provider) {
            (Some(seen), _) => {
                wiring::without_credentials(paste, workload::of_words(paste, &seen.excerpt))
            }
            (None, Some((_, seen))) => {
                wiring::of_token(paste, workload::of_words(paste, &seen.excerpt), None)
            }
            (None, None) => Answer::default(),
        };
        answer.merge(found);
    }
    let has_cause = answer.simulation.results.iter().any(|result| result.decision.is_deny());
    for meaning in meanings {
        if has_cause { answer.simulation.remarks.note(meaning) } else { answer.lead(meaning) }
    }
}

fn about_endpoint(paste: &Paste<'_>, endpoint: &Endpoint, seen: &Sighting) -> String {
    let service = match endpoint {
        Endpoint::Metadata => {
            return "the program could not reach the instance metadata service. A pod needs a role of its own, or \
                nodes with a hop limit (`httpPutResponseHopLimit`) of 2; one that asks only for its region or VPC can be told them"
                .to_owned();
        }
        Endpoint::PodIdentityAgent => {
            return "the program could not reach the Pod Identity agent. The add-on `eks-pod-identity-agent` must run \
                on the pod's node, which Fargate does not allow, and `NO_PROXY` must have `169.254.170.23`"
                .to_owned();
        }
        Endpoint::Service(service) => service,
    };
    let program = workload::of_words(paste, &seen.excerpt)
        .map(|program| program.selection.workload.name.as_str());
    let name = if service.len() <= 4 { service.to_uppercase() } else { format!("`{service}`") };
    let usual = [
        "DNS: the cluster's own, and the VPC endpoint's private names",
        "the way out of a private subnet: a NAT gateway, or a VPC endpoint whose security group admits port 443",
        "security groups, network policies and any proxy",
    ];
    let advice: Vec<_> = endpoint_advice(service, program).chain(usual).collect();
    format!("the program could not reach {name}; what to look at:\n- {}", advice.join("\n- "))
}
