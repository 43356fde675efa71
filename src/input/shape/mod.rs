//! Recognises a policy by its shape, wherever it stands and however it is damaged.

mod search;
mod signs;

pub use search::{Search, each_string, policy_of};
pub use signs::{
    QUOTES, VERSIONS, has_policy_word, is_cut_early, is_meant_as_policy, is_policy, is_statement,
    may_hold_policy,
};
