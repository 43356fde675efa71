//! Modules' addresses and version constraints, as the fetcher reads them.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| iamcheck::fuzzing::module_source(bytes));
