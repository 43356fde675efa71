# shellcheck shell=bash
# Sourced by the steps that test the hook and the Action.

export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"
export PYTHONDONTWRITEBYTECODE=1

# Installs Python packages in a virtual environment that the steps share, and puts it on PATH.
python_tools() {
  local environment="$CARGO_TARGET_DIR/python-tools"
  [ -d "$environment" ] || python3 -m venv "$environment"
  "$environment/bin/pip" install --quiet --disable-pip-version-check "$@"
  PATH="$environment/bin:$PATH"
}

# Sets IAMCHECK to the debug binary, unless it names one already.
need_binary() {
  [ -n "${IAMCHECK:-}" ] || cargo build --quiet --locked
  export IAMCHECK="${IAMCHECK:-$CARGO_TARGET_DIR/debug/iamcheck}"
}
