//! CloudFormation, eksctl and Kubernetes YAML.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| iamcheck::fuzzing::input("input.yaml", bytes));
