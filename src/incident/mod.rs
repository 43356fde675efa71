//! Pasted errors and symptoms → `Request`s.
