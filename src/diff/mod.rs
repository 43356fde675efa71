//! Two inventories → changes in access.
