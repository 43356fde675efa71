//! Policy JSON, CloudFormation JSON, AWS CLI output, plans and state.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| iamcheck::fuzzing::input("input.json", bytes));
