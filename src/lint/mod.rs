//! The rules of `iamcheck check`, one file each.
