//! `diff` and `fix` on seeded repositories with several roles, modules and environments.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::common::{Scratch, words};

const ACTIONS: [&str; 3] = ["sqs:SendMessage", "sqs:ReceiveMessage", "sqs:PurgeQueue"];
const QUEUES: [&str; 3] = ["jobs", "mail", "audit"];
const ENVIRONMENTS: [&str; 2] = ["prod", "staging"];
const ROLES: [&str; 2] = ["api", "batch"];

/// Every choice in a repository is a number, and an edit changes some of them.
#[derive(Clone, Debug)]
struct Repository(Vec<usize>);

/// The places of an environment's choices, which follow the one of the shared module.
mod choice {
    pub const QUEUE: [usize; 2] = [0, 1];
    pub const HAS_SHARED_POLICY: [usize; 2] = [2, 3];
    pub const IS_DENIED: [usize; 2] = [4, 5];
    pub const SHARED_ACTION: usize = 6;
    pub const SHARED_QUEUE: usize = 7;
    pub const NAMES_ARE_SWAPPED: usize = 8;
    pub const ASSOCIATED_ROLE: usize = 9;
    pub const IS_MEMBER: usize = 10;
    pub const SET_ACTION: usize = 11;
    pub const COUNT: usize = 12;
}

const CHOICES: usize = 1 + ENVIRONMENTS.len() * choice::COUNT;

fn arn(environment: usize, queue: &str) -> String {
    format!("arn:aws:sqs:eu-west-1:{}:{queue}", ["111122223333", "444455556666"][environment])
}

impl Repository {
    fn pick(&self, environment: usize, place: usize, among: usize) -> usize {
        self.0[1 + environment * choice::COUNT + place] % among
    }

    fn name(&self, environment: usize, call: usize) -> &'static str {
        ROLES[call ^ self.pick(environment, choice::NAMES_ARE_SWAPPED, 2)]
    }

    fn write(&self, scratch: &Scratch, folder: &str) {
        let action = ACTIONS[self.0[0] % 3];
        let module = format!(
            r#"variable "name" {{}}
variable "queue" {{}}
variable "is_denied" {{}}
resource "aws_iam_role" "this" {{
  name               = var.name
  assume_role_policy = jsonencode({{ Version = "2012-10-17", Statement = [{{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = {{ Service = "pods.eks.amazonaws.com" }} }}] }})
}}
resource "aws_iam_role_policy" "own" {{
  role   = aws_iam_role.this.name
  policy = jsonencode({{ Version = "2012-10-17", Statement = [{{ Effect = "Allow", Action = ["{action}"], Resource = [var.queue] }}] }})
}}
resource "aws_iam_role_policy" "limit" {{
  count  = var.is_denied ? 1 : 0
  role   = aws_iam_role.this.name
  policy = jsonencode({{ Version = "2012-10-17", Statement = [{{ Effect = "Deny", Action = "sqs:PurgeQueue", Resource = "*" }}] }})
}}
output "role" {{ value = aws_iam_role.this }}
"#
        );
        scratch.write(&format!("{folder}/modules/app/main.tf"), module);
        for (environment, name) in ENVIRONMENTS.iter().enumerate() {
            let queue = arn(environment, QUEUES[self.pick(environment, choice::SHARED_QUEUE, 3)]);
            scratch.write(
                &format!("{folder}/{name}/terraform.tfvars"),
                format!("queue = \"{queue}\"\n"),
            );
            scratch.write(&format!("{folder}/{name}/main.tf"), self.root(environment));
        }
    }

    fn root(&self, environment: usize) -> String {
        let pick = |place, among| self.pick(environment, place, among);
        let (shared, set) =
            (ACTIONS[pick(choice::SHARED_ACTION, 3)], ACTIONS[pick(choice::SET_ACTION, 3)]);
        let groups = ["[]", "[aws_iam_group.team.name]"][pick(choice::IS_MEMBER, 2)];
        let (associated, account) =
            (pick(choice::ASSOCIATED_ROLE, 2), &arn(environment, "")[22..34]);
        let mut text = format!(
            r#"provider "aws" {{
  region              = "eu-west-1"
  allowed_account_ids = ["{account}"]
}}
variable "queue" {{}}
locals {{ actions = ["{shared}"] }}
resource "aws_iam_policy" "shared" {{
  name   = "shared"
  policy = jsonencode({{ Version = "2012-10-17", Statement = [{{ Effect = "Allow", Action = local.actions, Resource = var.queue }}] }})
}}
resource "aws_iam_group" "team" {{ name = "team" }}
resource "aws_iam_group_policy_attachment" "team" {{
  group      = aws_iam_group.team.name
  policy_arn = aws_iam_policy.shared.arn
}}
resource "aws_iam_user" "dev" {{ name = "dev" }}
resource "aws_iam_user_group_membership" "dev" {{
  user   = aws_iam_user.dev.name
  groups = {groups}
}}
resource "aws_ssoadmin_permission_set" "ops" {{ name = "ops" }}
resource "aws_ssoadmin_permission_set_inline_policy" "ops" {{
  permission_set_arn = aws_ssoadmin_permission_set.ops.arn
  inline_policy      = jsonencode({{ Version = "2012-10-17", Statement = [{{ Effect = "Allow", Action = "{set}", Resource = var.queue }}] }})
}}
resource "aws_eks_pod_identity_association" "shop" {{
  cluster_name    = "{name}"
  namespace       = "shop"
  service_account = "web"
  role_arn        = module.call{associated}.role.arn
}}
"#,
            name = ENVIRONMENTS[environment],
        );
        for call in 0..2 {
            text += &format!(
                r#"module "call{call}" {{
  source    = "../modules/app"
  name      = "{}"
  queue     = "{}"
  is_denied = {}
}}
resource "aws_iam_role_policy_attachment" "call{call}" {{
  count      = {}
  role       = module.call{call}.role.name
  policy_arn = aws_iam_policy.shared.arn
}}
"#,
                self.name(environment, call),
                arn(environment, QUEUES[pick(choice::QUEUE[call], 3)]),
                pick(choice::IS_DENIED[call], 2) == 1,
                pick(choice::HAS_SHARED_POLICY[call], 2),
            );
        }
        text
    }

    /// Every environment, principal, action and queue that is allowed, worked out from the choices alone.
    fn allowed(&self) -> BTreeSet<(usize, &'static str, usize, usize)> {
        let mut all = BTreeSet::new();
        for environment in 0..ENVIRONMENTS.len() {
            let pick = |place, among| self.pick(environment, place, among);
            let shared = (pick(choice::SHARED_ACTION, 3), pick(choice::SHARED_QUEUE, 3));
            let mut add = |who, (action, queue)| _ = all.insert((environment, who, action, queue));
            add("ops", (pick(choice::SET_ACTION, 3), shared.1));
            if pick(choice::IS_MEMBER, 2) == 1 {
                add("dev", shared);
            }
            for call in 0..2 {
                let mut own = vec![(self.0[0] % 3, pick(choice::QUEUE[call], 3))];
                if pick(choice::HAS_SHARED_POLICY[call], 2) == 1 {
                    own.push(shared);
                }
                own.retain(|(action, _)| *action != 2 || pick(choice::IS_DENIED[call], 2) == 0);
                for request in own {
                    add(self.name(environment, call), request);
                    if pick(choice::ASSOCIATED_ROLE, 2) == call {
                        add("shop/web", request);
                    }
                }
            }
        }
        all
    }
}

fn repositories() -> impl Strategy<Value = Repository> {
    prop::collection::vec(0..6_usize, CHOICES).prop_map(Repository)
}

#[test]
fn diff_never_passes_a_change_by_which_some_principal_gains() {
    let edits = prop::collection::vec((any::<Index>(), 1..6_usize), 1..3);
    let (pairs, mut runner) = ((repositories(), edits), TestRunner::deterministic());
    let (mut gains, mut passes) = (0, 0);
    for _ in 0..80 {
        let (old, edits) = pairs.new_tree(&mut runner).unwrap().current();
        let mut new = old.clone();
        edits.iter().for_each(|(place, step)| new.0[place.index(CHOICES)] += step);
        let scratch = Scratch::with(&[]);
        old.write(&scratch, "old");
        new.write(&scratch, "new");
        let run = scratch.run(&["diff", "old", "new"]);
        if new.allowed().is_subset(&old.allowed()) {
            passes += usize::from(run.code == 0);
        } else {
            gains += 1;
            assert_eq!(run.code, 1, "{old:?}\n{new:?}\n{}", run.screen());
        }
    }
    assert!(gains >= 25 && passes >= 20, "{gains} gains, {passes} passes");
}

/// The answers to every request, for each role and user.
fn answers(scratch: &Scratch) -> Vec<(String, Vec<serde_json::Value>)> {
    let mut all = Vec::new();
    for name in ENVIRONMENTS {
        for who in [ROLES[0], ROLES[1], "dev"] {
            let line =
                format!("simulate {name} --role {who} --requests {name}.jsonl --format json");
            let results = scratch.run(&words(&line)).results();
            assert_eq!(results.len(), 9);
            all.push((
                format!("{name}/{who}"),
                results.iter().map(|x| x["decision"].clone()).collect(),
            ));
        }
    }
    all
}

#[test]
fn a_written_fix_changes_no_other_principals_answers() {
    let asked = (repositories(), 0..2_usize, 0..2_usize, 0..3_usize);
    let (mut runner, mut written) = (TestRunner::deterministic(), 0);
    for _ in 0..16 {
        let (mut repository, role, action, queue) = asked.new_tree(&mut runner).unwrap().current();
        // In half of them the shared policy is the role's alone, so that there is a place for a fix.
        if repository.0[0] < 3 {
            let own = role ^ repository.pick(0, choice::NAMES_ARE_SWAPPED, 2);
            repository.0[1 + choice::HAS_SHARED_POLICY[own]] = 1;
            repository.0[1 + choice::HAS_SHARED_POLICY[1 - own]] = 0;
        }
        let scratch = Scratch::with(&[]);
        repository.write(&scratch, ".");
        if repository.0[0] < 3 {
            let text = scratch.read("prod/main.tf");
            let start = text.find("resource \"aws_iam_group_policy_attachment\"").unwrap();
            let end = text.find("resource \"aws_iam_user\"").unwrap();
            scratch.write("prod/main.tf", [&text[..start], &text[end..]].concat());
        }
        for (environment, name) in ENVIRONMENTS.iter().enumerate() {
            let line = |action, queue| {
                json!({"action": action, "resource": arn(environment, queue)}).to_string()
            };
            let lines = ACTIONS.map(|action| QUEUES.map(|queue| line(action, queue)).join("\n"));
            scratch.write(&format!("{name}.jsonl"), lines.join("\n"));
        }
        scratch.git(&["init", "-q"]);
        let (before, asker) = (answers(&scratch), ROLES[role]);
        let (action_name, resource) = (ACTIONS[action], arn(0, QUEUES[queue]));
        let fix =
            format!("fix prod --role {asker} --action {action_name} --resource {resource} --write");
        let run = scratch.run(&words(&fix));
        for ((who, mut old), (_, new)) in before.into_iter().zip(answers(&scratch)) {
            if who == format!("prod/{asker}") && run.code == 0 {
                written += usize::from(old[action * 3 + queue] != "allow");
                old[action * 3 + queue] = json!("allow");
            }
            assert_eq!(old, new, "{who} in {repository:?}\n{}", run.screen());
        }
    }
    assert!(written >= 3, "{written}");
}
