//! Why a file is not the place for a fix.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Memory,
    Paste,
    AwsManaged,
    AwsCli,
    Cdk,
    Eksctl,
    DownloadedModule,
    TerraformPlan,
    TerraformState,
}

impl Origin {
    /// Whether the user has no source from which the text is made.
    pub fn is_someone_elses(self) -> bool {
        matches!(self, Self::AwsManaged | Self::Eksctl | Self::DownloadedModule)
    }
}

/// Completes "this is …".
impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Memory => "not a file on disk",
            Self::Paste => "a paste",
            Self::AwsManaged => "an AWS managed policy",
            Self::AwsCli => "the AWS CLI's output",
            Self::Cdk => "CDK's output",
            Self::Eksctl => "a policy that eksctl generates",
            Self::DownloadedModule => "a downloaded module",
            Self::TerraformPlan => "a Terraform plan",
            Self::TerraformState => "a Terraform state",
        })
    }
}
