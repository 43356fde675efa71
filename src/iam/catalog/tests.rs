use super::*;
use crate::iam::policy::{Glob, Kind, Truth};

#[test]
fn every_action_is_found_in_any_case() {
    assert_eq!(actions().count(), include_str!("../../../data/actions.tsv").lines().count());
    for known in actions() {
        assert_eq!(action(&known.name.to_uppercase()).map(|found| found.name), Some(known.name));
    }
    let launch = action("ec2:runinstances").unwrap();
    assert!(launch.access().write && !launch.access().read);
    assert!(launch.resources().any(|entry| entry.resource_type.name == "image" && entry.required));
    assert!(action("elasticloadbalancing:AddTags").unwrap().resources().count() > 1);
    for missing in ["", ":", "ec2", "ec2:", "ec2:RunInstance", "é:é", "zzz:Run"] {
        assert!(!knows_action(missing), "{missing}");
    }
}

#[test]
fn every_managed_policy_is_valid() {
    for name in managed::managed_policy_names() {
        let problems = managed_policy(name).unwrap().policy.problems_as(Kind::Managed);
        assert!(problems.is_empty(), "{problems:?}");
    }
}

#[test]
fn managed_policies_are_found_by_name_or_arn() {
    let arn = |text| managed_policy(text).map(|found| found.arn);
    assert_eq!(
        arn("arn:aws-cn:iam::aws:policy/amazonebscsidriverpolicy").as_deref(),
        Some("arn:aws-cn:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy")
    );
    assert_eq!(arn("arn:aws:iam::111122223333:policy/ReadOnlyAccess"), None);
    assert_eq!(suggest_managed_policy("AmazonEKS_CNIPolicy"), Some("AmazonEKS_CNI_Policy"));
}

#[test]
fn an_arn_is_the_type_that_fits_it_most_closely() {
    for (arn, expected) in [
        ("arn:aws:s3:::data", Some("bucket")),
        ("arn:aws:s3:::accesspoint/a", Some("object")),
        ("arn:aws:s3:us-east-1:111122223333:accesspoint/a", Some("accesspoint")),
        ("arn:aws:ec2:us-east-1::image/*", Some("image")),
        ("arn:aws:logs:us-east-1:111122223333:log-group:a:log-stream:b", Some("log-stream")),
        ("arn:aws:ec2:us-east-1:111122223333:instances/i-1", None),
    ] {
        assert_eq!(resource_type_of(arn).map(|found| found.name), expected, "{arn}");
    }
}

#[test]
fn keys_go_only_with_their_own_resources() {
    let sends = |resource, key| {
        may_send("ec2:RunInstances", &format!("arn:aws:ec2:us-east-1:1:{resource}/*"), key)
    };
    assert!(sends("instance", "ec2:instancetype") && !sends("subnet", "ec2:instancetype"));
    assert!(sends("subnet", "aws:resourcetag/a/b") && !sends("instance", "aws:resourcetag/a/b"));
    assert!(may_send("new:Action", "*", "new:key") && !may_send("new:Action", "*", "ec2:vpc"));
}

#[test]
fn keys_have_types() {
    assert_eq!(key_type("AWS:SOURCEIP"), Some(KeyType::IpAddress));
    assert_eq!(key_type("s3:ExistingObjectTag/team"), Some(KeyType::String));
    assert_eq!(key_type("oidc.eks.us-east-1.amazonaws.com/id/A:sub"), Some(KeyType::String));
    assert_eq!(key_type("aws:RequestTag/"), None);
    assert!(is_multivalued("saml:edupersonaffiliation") && !is_multivalued("aws:username"));
}

#[test]
fn mistakes_get_suggestions() {
    assert_eq!(suggest_action("ec2:RunInstance"), Some("ec2:RunInstances"));
    assert_eq!(suggest_action("sts:PassRole"), Some("iam:PassRole"));
    assert_eq!(suggest_key("aws:RequestTags/Team").as_deref(), Some("aws:RequestTag/Team"));
    assert_eq!(suggest_key("ec2:RequestTag/Team").as_deref(), Some("aws:RequestTag/Team"));
}

#[test]
fn patterns_expand_to_actions() {
    let pattern = Glob::new("sts:assumerolew*");
    let names: Vec<_> = actions_matching(&pattern).map(|found| found.name).collect();
    assert_eq!(names, ["sts:AssumeRoleWithSAML", "sts:AssumeRoleWithWebIdentity"]);
    for text in ["*", "s*:get*", "s3:*", "ec2:describe*s", "iam:passrole", "zzz:*", "s3:zzz*"] {
        let pattern = Glob::new(text);
        let matches = |it: &&Action| pattern.matches(&it.name.to_lowercase()) == Truth::Yes;
        assert_eq!(actions_matching(&pattern).count(), actions().filter(matches).count(), "{text}");
    }
}
