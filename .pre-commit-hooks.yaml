- id: iamcheck
  name: iamcheck
  description: Check IAM policies, and the workloads that run under them
  entry: iamcheck check --hook
  args: ["--"]
  language: rust
  files: &files '(?i)\.(jsonc?|ya?ml|template|cfn|policy|iam|txt|tf|tofu|tfvars|hcl|tftpl|tpl|tmpl|j2|jinja|envsubst|in|dist|sh|bash|zsh)$|(^|/)[^./]+$|(^|/)iamcheck\.toml$'
  # Files of one module must reach one process.
  require_serial: true
  # A commit that only deletes a file passes no names.
  always_run: true
  # A new warning is shown although the hook passes. Otherwise it prints nothing.
  verbose: true

- id: iamcheck-release
  name: iamcheck
  description: The same, with the released binary, which the first run downloads
  entry: action/hook.py check --hook
  args: ["--"]
  language: script
  files: *files
  require_serial: true
  always_run: true
  verbose: true

- id: iamcheck-system
  name: iamcheck
  description: The same, with the iamcheck that is already on PATH
  entry: iamcheck check --hook
  args: ["--"]
  language: system
  files: *files
  require_serial: true
  always_run: true
  verbose: true
