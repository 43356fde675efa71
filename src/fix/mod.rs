//! Causes and findings → verified edits.
