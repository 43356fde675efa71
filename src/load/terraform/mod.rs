//! Terraform and OpenTofu: source, plans and state.
