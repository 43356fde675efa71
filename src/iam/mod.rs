//! IAM itself: policies, AWS's catalogue, decisions and their causes. No I/O and no clock.

pub mod catalog;
pub mod causes;
pub mod eval;
pub mod policy;
pub mod sets;
