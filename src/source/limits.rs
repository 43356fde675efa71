//! Bounds on input, set above what users really bring. `docs/limits.md` states them.

/// Plans and account dumps reach 200 MB. Spans need offsets to fit 32 bits.
pub const FILE_BYTES: u64 = 512 * 1024 * 1024;

/// One line of a `--requests` file. The number of lines has no limit.
pub const LINE_BYTES: usize = 16 * 1024 * 1024;

/// Lists and objects inside one another, in JSON and YAML.
pub const NESTING: usize = 128;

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
