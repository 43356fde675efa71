- id: iamcheck
  name: iamcheck
  description: Check IAM policies, and the workloads that run under them
  entry: iamcheck check
  args: ["--"]
  language: rust
  files: &files '(?i)\.(json|ya?ml|template|tf|tofu|tfvars|tftpl|tpl|tmpl)$|(^|/)iamcheck\.toml$'
  # Files of one module must reach one process.
  require_serial: true

- id: iamcheck-release
  name: iamcheck
  description: The same, with the released binary, which the first run downloads
  entry: action/hook.py check
  args: ["--"]
  language: script
  files: *files
  require_serial: true

- id: iamcheck-system
  name: iamcheck
  description: The same, with the iamcheck that is already on PATH
  entry: iamcheck check
  args: ["--"]
  language: system
  files: *files
  require_serial: true
