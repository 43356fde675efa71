//! The documents among the prose of a pasted ticket.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| iamcheck::fuzzing::ticket(bytes));
