//! Output formats, over plain result data.

pub mod json;
pub mod markdown;
pub mod snippet;
