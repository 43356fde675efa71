//! The choice of role and inferred settings; runs requests and gathers results.

pub mod request_line;
