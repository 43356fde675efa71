//! Workload files and their settings → `Request`s; one API call → its checks.
