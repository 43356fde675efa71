//! Explains why a role cannot launch a large instance: `cargo run --example explain`.

#![allow(clippy::print_stdout, reason = "the example shows its answer")]

use iamcheck::{Policies, Policy, Request};

const SMALL_INSTANCES_ONLY: &str = r#"{
  "Version": "2012-10-17",
  "Statement": {
    "Sid": "SmallOnly",
    "Effect": "Allow",
    "Action": "ec2:RunInstances",
    "Resource": "arn:aws:ec2:*:*:instance/*",
    "Condition": {"StringLike": {"ec2:InstanceType": "t3.*"}}
  }
}"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let power_user = Policy::aws_managed("PowerUserAccess").ok_or("no such managed policy")?;
    let boundary = Policy::parse("boundary.json", SMALL_INSTANCES_ONLY)?;
    let policies = Policies::new().identity(&power_user)?.boundary(&boundary)?;

    let launch = Request::new("ec2:RunInstances", "arn:aws:ec2:us-east-1:111122223333:instance/*")?
        .principal("arn:aws:iam::111122223333:role/ci")?;
    for instance_type in ["t3.micro", "m7i.48xlarge"] {
        let request = launch.clone().context("ec2:InstanceType", [instance_type]);
        let explanation = policies.explain(&request);
        println!("{instance_type}: {}", explanation.decision().name());
        for cause in explanation.causes() {
            println!("  {cause}");
        }
    }
    Ok(())
}
