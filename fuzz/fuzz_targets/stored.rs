//! The configuration, baselines, workload files and request lines.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| iamcheck::fuzzing::stored(bytes));
