//! Bounds on input, set above what users really bring. `docs/limits.md` states them.

/// The code of errors that name a limit.
pub const CODE: &str = "limit";

/// Plans and account dumps reach 200 MB. Spans need offsets to fit 32 bits.
pub const FILE_BYTES: u64 = 512 * 1024 * 1024;

/// One line of a `--requests` file. The number of lines has no limit.
pub const LINE_BYTES: usize = 16 * 1024 * 1024;

/// Lists and objects inside one another, in JSON and YAML.
pub const NESTING: usize = 128;

/// Statements in one policy. AWS's largest has 162, and a user's own cannot have 1,000.
pub const POLICY_STATEMENTS: usize = 2_000;

/// Strings in one policy. AWS's largest has about 5,000.
pub const POLICY_STRINGS: usize = 50_000;

/// Characters in one string of a policy: the largest quota that a whole policy has.
pub const POLICY_STRING_LENGTH: usize = 32_768;

/// Values that YAML aliases may add to one file.
pub const ALIAS_NODES: usize = 1_000_000;

/// Text that YAML aliases may add to one file.
pub const ALIAS_BYTES: usize = 64 * 1024 * 1024;

/// Values that one CloudFormation template may expand to.
pub const TEMPLATE_NODES: usize = 5_000_000;

/// Text that `Fn::Sub` and `Fn::Join` may produce in one template.
pub const TEMPLATE_BYTES: usize = 64 * 1024 * 1024;

/// Values, functions, conditions and references inside one another, in a template.
pub const TEMPLATE_DEPTH: usize = 160;
/// Kustomizations inside one another.
pub const OVERLAY_DEPTH: usize = 32;
/// The files and objects that one Kustomize, Flux or Argo CD build reads.
pub const OVERLAY_STEPS: usize = 20_000;
/// A value that a script, Flux or Kustomize puts into another, so that doubling it soon ends.
pub const SUBSTITUTED_BYTES: usize = 4096;

/// Instances of modules and of resources that are looked at, in one Terraform root.
pub const TERRAFORM_INSTANCES: usize = 50_000;

/// Terraform modules inside one another.
pub const TERRAFORM_MODULE_DEPTH: usize = 32;

/// Expressions evaluated in one Terraform root. Work on a large value counts as several.
pub const TERRAFORM_STEPS: usize = 5_000_000;

/// Terraform expressions and references inside one another.
pub const TERRAFORM_RECURSION: usize = 2_000;

/// One Terraform value, counting what it shares as often as it is used.
pub const TERRAFORM_VALUE_BYTES: usize = 32 * 1024 * 1024;

/// Repeated object keys in one HCL file, each of which costs another parse.
pub const TERRAFORM_REPEATED_KEYS: usize = 100;

/// What those parses of one file may read together.
pub const TERRAFORM_REPARSED_BYTES: usize = 32 * 1024 * 1024;

/// Different regular expressions in one Terraform root.
pub const TERRAFORM_PATTERNS: usize = 2_000;

/// Files that one call of Terraform's `fileset` looks at.
pub const TERRAFORM_LISTED_FILES: usize = 100_000;

/// Expressions followed to recover one link in a Terraform plan. Past this it stays unknown.
pub const TERRAFORM_PLAN_LINKS: usize = 100;

/// The files of one fetched package, together.
pub const FETCH_BYTES: u64 = 256 * 1024 * 1024;

/// Files in one fetched package.
pub const FETCH_FILES: usize = 50_000;

/// One git command of a fetch.
pub const FETCH_SECONDS: u64 = 180;

/// Fetched packages that call one another.
pub const FETCH_DEPTH: usize = 12;

/// Packages fetched in one run.
pub const FETCH_PACKAGES: usize = 1_000;

/// Units and stacks that one Terragrunt stack generates.
pub const TERRAGRUNT_STACK_UNITS: usize = 2_000;

/// Pairs of principals that the searches for paths put to the evaluator. Later ones count as possible.
pub const PATH_PAIRS: usize = 1_000_000;

/// Targets that one principal may, but not surely, reach by one kind of edge before it is left at "may".
pub const PATH_DOUBTS: usize = 32;

/// Edits to one identity's policies, one after the other.
pub const PATH_EDITS: usize = 4;

/// The hops that are listed for one path.
pub const PATH_HOPS: usize = 20;

/// Roles and users for which `diff` lists who can newly become them.
pub const NEW_PATH_TARGETS: usize = 20;

/// Principals that those searches visit together.
pub const NEW_PATH_VISITS: usize = 50_000;

/// Entries in one HCL object or block. The parser compares each key with all before it.
pub const HCL_ENTRIES: usize = 20_000;

/// `set` blocks in one Helm release.
pub const HELM_SETTINGS: usize = 2_000;

/// Context keys in one request line. AWS sends a few hundred at most.
pub const REQUEST_KEYS: usize = 2_000;
