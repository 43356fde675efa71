//! A Terragrunt unit.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| iamcheck::fuzzing::input("terragrunt.hcl", bytes));
