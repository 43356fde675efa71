//! Where the organization's policies are attached, and which unit holds which.

use crate::text::Located;

/// The id of the SCP that AWS attaches everywhere by default.
pub const FULL_AWS_ACCESS: &str = "p-FullAWSAccess";

#[derive(Clone, Debug, Default)]
pub struct Organization {
    /// Only those that surely exist, and whose policy is known.
    pub attachments: Vec<OrganizationAttachment>,
    /// The id of each unit and account that the inputs create, with its parent's.
    pub parents: Vec<(Located<String>, String)>,
}

#[derive(Clone, Debug)]
pub struct OrganizationAttachment {
    /// The address of the resource that makes it.
    pub address: String,
    /// The policy's address, or [`FULL_AWS_ACCESS`].
    pub policy: String,
    /// The id of a root, unit or account.
    pub target: Located<String>,
}

impl Organization {
    pub fn absorb(&mut self, other: Self) {
        self.attachments.extend(other.attachments);
        self.parents.extend(other.parents);
    }
}
