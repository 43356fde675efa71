//! The choice of role and inferred settings; runs requests and gathers results.
