//! Whether one set of requests lies inside another, with a witness.
