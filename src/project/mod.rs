//! What is deployed: environments and installations.

pub mod assume_role;
pub mod binding;
pub mod credentials;
mod node_classes;
pub mod node_fallback;
pub mod place;
mod role;
pub mod settings;
mod setup;
mod stack;
pub mod subject;
mod unread_modules;
pub mod wiring;

pub use role::{choose, recognised};
pub use setup::{LayerFiles, Setup};
pub use stack::Stack;
pub use subject::Subject;
