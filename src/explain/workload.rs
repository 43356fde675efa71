//! Which workload wrote a message, and which version of it.

use super::{Paste, Program, caller, matching};
use crate::input::errors::{Denial, mentions};
use crate::project::Installation;
use crate::project::cluster_role::is_control_plane;
use crate::project::version::Evidence;
use crate::project::{Subject, recognised};
use crate::text::{Flag, Remarks};
use crate::workload::{RunsAs, Version, Workload};

/// Storage drivers that Kubernetes describes in the same words as any other.
pub const OTHER_DRIVERS: [&str; 11] = [
    "ebs.csi.eks.amazonaws.com",
    "efs.csi.aws.com",
    "fsx.csi.aws.com",
    "fsx.openzfs.csi.aws.com",
    "s3.csi.aws.com",
    "kubernetes.io/aws-ebs",
    "secrets-store.csi",
    "csi.ceph.com",
    "driver.longhorn.io",
    "nfs.csi.k8s.io",
    "smb.csi.k8s.io",
];

/// The words of Terraform, CloudFormation and the AWS CLI, which name a program when they deploy it.
const TOOLS: [&str; 9] = [
    "Error: creating",
    "Error: reading",
    "Error: updating",
    "Error: deleting",
    "Error: error creating",
    "Resource handler returned message",
    "CREATE_FAILED",
    "AWSReservedSSO_",
    "when calling the",
];

/// These say nothing of what failed.
const FILLERS: [&str; 6] = ["failed", "could", "not", "to", "unable", "error"];

/// What points to a workload, the strongest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Signs {
    in_message: bool,
    /// The inputs show the caller's role to be its own.
    is_caller: bool,
    /// The message has the words with which it logs one of its operations.
    in_operation: bool,
    in_paste: bool,
    in_inputs: bool,
}

/// The workload that the user named; else the one with the most signs of being the caller.
/// An action alone is no sign, since any program may call it.
pub fn of<'a>(paste: &Paste<'a>, denial: &Denial) -> Option<&'a Program> {
    let possible = paste
        .programs
        .iter()
        .filter(|program| program.named || could_call(&program.selection.workload, denial));
    best(paste, possible, denial)
}

/// The workload that wrote `words`, which are no deny. A node's own name is in the events of every pod.
pub fn of_words<'a>(paste: &Paste<'a>, words: &str) -> Option<&'a Program> {
    let pods = paste
        .programs
        .iter()
        .filter(|program| program.named || program.selection.workload.runs_as != RunsAs::Node);
    best(paste, pods, &Denial { lead_in: words.to_owned(), ..Denial::default() })
}

fn best<'a>(
    paste: &Paste<'a>,
    programs: impl Iterator<Item = &'a Program>,
    denial: &Denial,
) -> Option<&'a Program> {
    let mut scored = Vec::new();
    for program in programs {
        if program.named {
            return Some(program);
        }
        scored.push((signs(paste, &program.selection.workload, denial), program));
    }
    let most =
        scored.iter().map(|(signs, _)| *signs).max().filter(|most| *most != Signs::default())?;
    scored.retain(|(signs, _)| *signs == most);
    // Signs that fit two programs alike are no evidence for either.
    scored.first().filter(|_| scored.len() == 1).map(|(_, program)| *program)
}

fn signs(paste: &Paste<'_>, workload: &Workload, denial: &Denial) -> Signs {
    let caller = denial.caller();
    let is_on_node = caller.as_ref().is_some_and(|caller| caller.instance_id().is_some());
    // A node's role is named after what launched the node, whatever runs on it.
    let lead_in = match denial.lead_in.rsplit_once("arn:") {
        Some((before, _)) if is_on_node => before,
        _ => &denial.lead_in,
    };
    let role = caller.map(|caller| caller.name).unwrap_or_default();
    let agent = denial.user_agent.as_deref().unwrap_or_default();
    let words = [lead_in, agent, if is_on_node { "" } else { &role }].join("\n");
    let is_marked =
        |workload: &Workload| workload.log_marks.iter().any(|mark| mentions(&words, mark));
    let is_tool = TOOLS.iter().any(|mark| mentions(&words, mark));
    if is_tool && workload.runs_as != RunsAs::Node {
        return Signs::default();
    }
    // EKS runs programs that log as the open-source ones do, and only they have the cluster's role.
    let mut callers = paste.inventory.roles().filter(|own| caller::may_be(own, &role)).peekable();
    let is_eks =
        callers.peek().is_some() && callers.all(|own| is_control_plane(paste.inventory, own));
    if is_eks && workload.runs_as != RunsAs::Cluster {
        return Signs::default();
    }
    let own = recognised(paste.inventory, workload);
    let is_managed = workload.recognises(&role, &paste.setup.layers.identity).is_some();
    let is_its = |subject: &Subject<'_>| {
        subject.identity.as_ref().is_none_or(|own| caller::may_be(own, &role))
    };
    let is_caller = !role.is_empty() && (is_managed || own.iter().any(is_its));
    let in_message = is_marked(workload);
    let mut others = paste.programs.iter().map(|program| &*program.selection.workload);
    let is_anothers = OTHER_DRIVERS.iter().any(|driver| mentions(&words, driver))
        || others.any(|other| other.runs_as != RunsAs::Node && is_marked(other));
    if is_anothers && !in_message && !is_caller {
        return Signs::default();
    }
    let is_known_role =
        !is_on_node && paste.inventory.identities.iter().any(|known| known.name == role);
    let is_open = in_message || is_caller || !is_known_role;
    let is_marked_by_node =
        is_on_node && workload.log_marks.iter().any(|mark| mentions(&role, mark));
    let is_telling = |mark: &&String| {
        mark.split(' ').filter(|word| !FILLERS.contains(&&*word.to_lowercase())).count() > 1
    };
    let logged = workload.operations.iter().flat_map(|operation| &operation.log_marks);
    let in_inputs = role.is_empty() && (is_managed || !own.is_empty());
    let mut symptoms = workload.symptoms.iter().flat_map(|symptom| &symptom.phrases);
    let in_operation = logged.filter(is_telling).any(|mark| mentions(lead_in, mark))
        || (in_inputs && symptoms.any(|phrase| mentions(lead_in, phrase)));
    Signs {
        in_message,
        is_caller,
        in_operation: is_open && in_operation,
        in_paste: is_open && !is_marked_by_node && paste.incident.mentions(&workload.log_marks),
        in_inputs,
    }
}

/// Whether a symptom in the paste may be this workload's. Its words are often Kubernetes's own or
/// AWS's, and so do not show that. Every cluster has nodes and their network.
pub fn may_show_symptom(paste: &Paste<'_>, program: &Program, words: &str) -> bool {
    let workload = &*program.selection.workload;
    if program.named || workload.runs_as != RunsAs::Pod {
        return true;
    }
    let denial = Denial { lead_in: words.to_owned(), ..Denial::default() };
    let signs = signs(paste, workload, &denial);
    let has_other_driver = paste.incident.mentions(&OTHER_DRIVERS) && !signs.in_paste;
    signs != Signs::default() && !has_other_driver
}

fn could_call(workload: &Workload, denial: &Denial) -> bool {
    if matching::mechanism(denial).is_some() {
        return !workload.service_accounts(None).is_empty();
    }
    let mut actions =
        workload.operations.iter().flat_map(|operation| workload.actions_of(operation));
    let is_in_service = |action: &str| {
        denial.service.as_deref().is_none_or(|service| action.split(':').next() == Some(service))
    };
    match (&denial.action, &denial.call) {
        (Some(named), _) => actions.any(|action| action.eq_ignore_ascii_case(named)),
        (None, Some(call)) => {
            actions.any(|action| is_in_service(action) && matching::is_called_by(action, call))
        }
        (None, None) => actions.any(is_in_service),
    }
}

/// A version to try, with the assumption to print if it is the one used.
pub struct Release {
    pub version: Option<Version>,
    pub remarks: Remarks,
}

impl Release {
    pub fn assumed(workload: &Workload, version: Version, why: &str) -> Self {
        let mut remarks = Remarks::default();
        remarks.assume(
            Flag::Version(workload.name.clone())
                .overrides(format!("the version is {version}, {why}")),
        );
        Self { version: Some(version), remarks }
    }
}

/// The versions to try in turn, and whether one of them is known to be the one that runs.
/// Otherwise they are the newest, and the one that the policy was written for.
pub fn releases(
    Installation { workload, versions, .. }: &Installation<'_>,
    denial: &Denial,
) -> (Vec<Release>, bool) {
    let logged = denial.user_agent.as_deref().and_then(|agent| in_user_agent(workload, agent));
    if let (Some(version), true) = (logged, versions.evidence != Evidence::Given) {
        return (vec![Release::assumed(workload, version, "as the error shows")], true);
    }
    let installed =
        versions.each.iter().map(|&version| Release { version, remarks: versions.remarks.clone() });
    let written_for =
        versions.written_for.filter(|version| !versions.each.contains(&Some(*version)));
    let written_for = written_for
        .map(|version| Release::assumed(workload, version, "which the policy seems written for"));
    (installed.chain(written_for).collect(), !versions.is_open())
}

/// `karpenter.sh-1.8.0`, `elbv2.k8s.aws/v2.7.1`.
fn in_user_agent(workload: &Workload, user_agent: &str) -> Option<Version> {
    let is_ours = |word: &&str| workload.log_marks.iter().any(|mark| mentions(word, mark));
    user_agent.split(' ').filter(is_ours).find_map(|word| {
        let numbers = word.split(['-', '/']).filter(|part| part.contains('.'));
        let mut numbers = numbers.filter(|part| Version::parse(part).is_some());
        workload.release(numbers.next()?, &mut Vec::new()).ok()
    })
}
