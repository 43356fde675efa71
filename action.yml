name: iamcheck
description: Check AWS IAM policies offline, and show what a pull request changes in access
branding:
  icon: shield
  color: orange

inputs:
  paths:
    description: Files and folders to check, one a line. The default is the whole repository.
    default: ""
  config:
    description: The configuration file. The default is the nearest iamcheck.toml.
    default: ""
  fetch:
    description: Download the Terraform modules that are not installed, with git.
    default: "false"
  fail-on:
    description: The least severe finding that fails the job (error, warning, unknown or never).
    default: error
  only-new:
    description: Fail only on findings that the pull request, merge queue entry or push brings.
    default: "false"
  fail-on-new-access:
    description: Fail a pull request unless it is shown to gain no access.
    default: "false"
  sarif:
    description: Upload the findings to code scanning. Needs the security-events write permission.
    default: "false"
  comment:
    description: Keep one comment on the pull request. Needs the pull-requests write permission.
    default: "false"
  version:
    description: The release to install, or `source`. The default is this Action's own version.
    default: ""
  token:
    description: The token for the comment and the upload.
    default: ${{ github.token }}

outputs:
  failed:
    description: Whether the check failed (true or false).
    value: ${{ steps.check.outputs.failed }}
  sarif-file:
    description: The SARIF file, when `sarif` is true.
    value: ${{ steps.check.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - name: Check
      id: check
      shell: bash
      run: python3 -B -X utf8 "$GITHUB_ACTION_PATH/action/main.py"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FAIL_ON_NEW_ACCESS: ${{ inputs.fail-on-new-access }}
        INPUT_ONLY_NEW: ${{ inputs.only-new }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_TOKEN: ${{ inputs.token }}

    - name: Upload SARIF
      if: steps.check.outputs.sarif-file != ''
      uses: github/codeql-action/upload-sarif@8aad20d150bbac5944a9f9d289da16a4b0d87c1e # v4.36.2
      continue-on-error: ${{ steps.check.outputs.read-only == 'true' }}
      with:
        sarif_file: ${{ steps.check.outputs.sarif-file }}
        category: iamcheck
        token: ${{ inputs.token }}

    # Last, so that findings are uploaded before they fail the job.
    - name: Fail on findings
      if: steps.check.outputs.failed == 'true'
      shell: bash
      run: exit 1
