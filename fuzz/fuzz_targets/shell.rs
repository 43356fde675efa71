//! Heredocs and placeholders in shell scripts.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| iamcheck::fuzzing::input("input.sh", bytes));
