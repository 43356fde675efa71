//! Files that a repository keeps encrypted, as a clone without the key has them.

use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::{Files, name_of};
use crate::text::SourceFile;

/// How git-crypt, Ansible Vault, age, OpenPGP and transcrypt begin a file.
const HEADERS: [&str; 6] = [
    "\0GITCRYPT",
    "$ANSIBLE_VAULT;",
    "age-encryption.org/",
    "-----BEGIN AGE ENCRYPTED FILE",
    "-----BEGIN PGP MESSAGE",
    "U2FsdGVkX1",
];

const SOPS_VALUE: &str = "\"ENC[AES256_GCM,";

impl Files {
    /// A stand-in for the file if it is encrypted. Its text is a digest, so that a change shows.
    pub fn encrypted(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let bytes = self.bytes(path).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let is_sops = text.starts_with('{') && text.contains(SOPS_VALUE);
        if !is_sops && !HEADERS.iter().any(|header| text.starts_with(header)) {
            return None;
        }
        let digest = format!("(encrypted, SHA-256 {:x})", Sha256::digest(&bytes));
        Some(SourceFile::in_memory(name_of(path), &*digest))
    }
}
