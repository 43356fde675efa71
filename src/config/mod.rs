//! `iamcheck.toml`, suppressions and the baseline.
