//! `Decision` → ranked `Cause`s.
