//! The library's public types. Each wraps an inner one, so that the inside can change.

mod explanation;
mod policies;
mod request;

pub use explanation::{Cause, Explanation};
pub use policies::{Policies, Policy};
pub use request::Request;
