//! One folder per input format, each giving an `Inventory`.

mod options;
pub mod terraform;

pub use options::Options;
