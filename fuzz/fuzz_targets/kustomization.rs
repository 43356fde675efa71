//! Kustomize builds, with their patches and generators.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| iamcheck::fuzzing::input("kustomization.yaml", bytes));
