//! The checks on what a call also needs.

use super::check::{bare_name, service_of};
use super::dependent::{Dependent, Target, dependents};
use super::{Call, Check};
use crate::iam::catalog;
use crate::iam::policy::Arn;
use crate::text::hole::{self, Kind};

const DIRECTORY_BUCKET_SUFFIX: &str = "--x-s3";
const SPOT_SERVICE: &str = "spot.amazonaws.com";

impl Call {
    /// The name under which `--set` gives the key.
    pub const KEY_SETTING: &str = "kms-key";

    /// What the call may need besides its own action. A directory bucket is [`Call::session_on`]'s.
    pub fn dependents(&self) -> impl Iterator<Item = &'static Dependent> {
        let all = dependents().iter().filter(|dependent| dependent.on != Target::DirectoryBucket);
        all.filter(|dependent| dependent.is_behind(&self.action))
    }

    /// Whether what is known of the request shows that it needs `dependent`.
    pub fn surely_needs(&self, dependent: &Dependent) -> bool {
        let has = |key: &String| {
            self.given(&key.to_lowercase()).is_some()
                || (key == "aws:TagKeys" && !self.tags.is_empty())
        };
        let has_key = dependent.on == Target::Key && self.key.is_some();
        dependent.keys.iter().any(has) || (has_key && !dependent.is_occasional)
    }

    /// The check that takes the place of the call's own, if `resource` is in a directory bucket.
    pub fn session_on(&self, resource: &str) -> Option<Check> {
        let is_directory = bucket_of(resource)?.ends_with(DIRECTORY_BUCKET_SUFFIX);
        let session = dependents().iter().find(|dependent| {
            is_directory
                && dependent.on == Target::DirectoryBucket
                && dependent.is_behind(&self.action)
        })?;
        self.checks_of(session, resource).pop()
    }

    /// The checks of `dependent`, for a call on `resource`.
    pub fn checks_of(&self, dependent: &Dependent, resource: &str) -> Vec<Check> {
        let (place, bucket) = (&self.place, bucket_of(resource).unwrap_or("*"));
        let target = match dependent.on {
            Target::Same => resource.to_owned(),
            Target::Key => self.key_arn(),
            Target::Bucket => format!("arn:{}:s3:::{bucket}", place.partition),
            Target::DirectoryBucket => place.arn(&format!("s3express:bucket/{bucket}")),
            Target::SpotRole => place
                .arn(&format!("iam:role/aws-service-role/{SPOT_SERVICE}/AWSServiceRoleForEC2Spot")),
        };
        let check = |action: &String| {
            let mut check = Check::new(place.request(action, target.clone(), false), &self.action);
            let context = &mut check.request.context;
            if dependent.on == Target::Key {
                let suffix = catalog::dns_suffix(&place.partition).unwrap_or("amazonaws.com");
                let service = service_of(&self.action);
                context.set_one("kms:ViaService", format!("{service}.{}.{suffix}", place.region));
                context.set_one("kms:CallerAccount", &place.account);
                context.set_one("aws:ViaAWSService", "true");
            }
            match action.as_str() {
                "kms:CreateGrant" => context.set_one("kms:GrantIsForAWSResource", "true"),
                "iam:CreateServiceLinkedRole" => {
                    context.set_one("iam:AWSServiceName", SPOT_SERVICE);
                }
                _ => {}
            }
            context.overlay(&self.context);
            let link = if dependent.on == Target::DirectoryBucket { "because" } else { "if" };
            check.why = Some(format!(
                "checked inside {}, {link} {}",
                bare_name(&self.action),
                dependent.when
            ));
            check
        };
        dependent.actions.iter().map(check).collect()
    }

    fn key_arn(&self) -> String {
        let in_header = self.given("s3:x-amz-server-side-encryption-aws-kms-key-id");
        match self.key.as_deref().or(in_header) {
            Some(arn) if arn.starts_with("arn:") || hole::whole(arn).is_some() => arn.to_owned(),
            Some(id) => self.place.arn(&format!("kms:key/{id}")),
            None => {
                self.place.arn(&format!("kms:key/{}", hole::new(Kind::Name, Self::KEY_SETTING)))
            }
        }
    }
}

fn bucket_of(resource: &str) -> Option<&str> {
    Arn::parse(resource).filter(|arn| arn.service == "s3")?.resource.split('/').next()
}
