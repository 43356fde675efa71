//! The names and ARNs that resources will have.

use super::template::Template;
use crate::input::{document, naming};
use crate::text::hole::{self, Kind};
use crate::text::{Entry, Node, Span, Value};

/// A type without `AWS::`, the property that names it, and its ARN's service and resource. In the
/// last, `#` stands for the name and `/#` in an IAM ARN for the path and the name.
const ARNS: [(&str, &str, &str, &str); 22] = [
    ("IAM::Role", "RoleName", "iam", "role/#"),
    ("IAM::User", "UserName", "iam", "user/#"),
    ("IAM::Group", "GroupName", "iam", "group/#"),
    ("IAM::ManagedPolicy", "ManagedPolicyName", "iam", "policy/#"),
    ("IAM::InstanceProfile", "InstanceProfileName", "iam", "instance-profile/#"),
    ("IAM::OIDCProvider", "Url", "iam", "oidc-provider/#"),
    ("IAM::SAMLProvider", "Name", "iam", "saml-provider/#"),
    ("SQS::Queue", "QueueName", "sqs", "#"),
    ("SNS::Topic", "TopicName", "sns", "#"),
    ("S3::Bucket", "BucketName", "s3", "#"),
    ("KMS::Key", "", "kms", "key/#"),
    ("EKS::Cluster", "Name", "eks", "cluster/#"),
    ("ECR::Repository", "RepositoryName", "ecr", "repository/#"),
    ("ECS::Cluster", "ClusterName", "ecs", "cluster/#"),
    ("DynamoDB::Table", "TableName", "dynamodb", "table/#"),
    ("Lambda::Function", "FunctionName", "lambda", "function:#"),
    ("Logs::LogGroup", "LogGroupName", "logs", "log-group:#:*"),
    ("Kinesis::Stream", "Name", "kinesis", "stream/#"),
    ("Events::EventBus", "Name", "events", "event-bus/#"),
    ("StepFunctions::StateMachine", "StateMachineName", "states", "stateMachine:#"),
    ("SecretsManager::Secret", "Name", "secretsmanager", "secret:#"),
    ("EC2::VPCEndpoint", "", "ec2", "vpc-endpoint/#"),
];

/// The types whose `Ref` is their ARN.
const REF_IS_ARN: [&str; 6] = [
    "IAM::ManagedPolicy",
    "IAM::OIDCProvider",
    "IAM::SAMLProvider",
    "SNS::Topic",
    "StepFunctions::StateMachine",
    "SecretsManager::Secret",
];

/// A resource's type without `AWS::`.
pub fn type_of(resource: &Entry) -> &str {
    let name = resource.value.text_at("Type").unwrap_or_default();
    name.strip_prefix("AWS::").unwrap_or(name)
}

impl Template<'_> {
    /// The value of `Fn::GetAtt`, or with the attribute `Ref`, of `Ref`.
    pub fn attribute(&mut self, id: &str, attribute: &str, span: &Span) -> Node {
        let Some(&resource) = self.resources.get(id) else {
            let implicit = self.acyclic(format!("`{id}`"), span, |template| {
                template.implicit_role_attribute(id, attribute)
            });
            return match implicit {
                Ok(Some(text)) => Node::string(text, span),
                Ok(None) => self.undefined(id, span),
                Err(unknown) => unknown,
            };
        };
        let value = self.acyclic(format!("`{id}.{attribute}`"), span, |template| {
            if type_of(resource) == "Custom::AWSCDKCfnJson" {
                return template.cdk_json(resource, span);
            }
            let text = template
                .predict(resource, attribute)
                .or_else(|| template.stack_output(resource, attribute))
                .unwrap_or_else(|| template.unpredictable(id, attribute));
            Node::string(text, span)
        });
        value.unwrap_or_else(|unknown| unknown)
    }

    fn unpredictable(&self, id: &str, attribute: &str) -> String {
        let id = &self.address(id);
        match attribute {
            "Ref" => self.parameter_hole(id, Kind::Text),
            _ => self.parameter_hole(&format!("{id}.{attribute}"), naming::hole_kind(attribute)),
        }
    }

    /// CDK's way to put a parameter in a key: a custom resource that parses JSON text.
    fn cdk_json(&mut self, resource: &Entry, span: &Span) -> Node {
        let value = self.property(resource, "Value");
        value.map_or_else(|| Node::new(Value::Null, span), |value| self.parse_json(value))
    }

    fn predict(&mut self, resource: &Entry, attribute: &str) -> Option<String> {
        let kind = type_of(resource);
        let &(_, name_property, ..) = ARNS.iter().find(|(known, ..)| *known == kind)?;
        let options = self.options;
        Some(match (kind, attribute) {
            (_, "Arn" | "PolicyArn" | "TopicArn") => self.arn(resource)?,
            (_, "Ref") if REF_IS_ARN.contains(&kind) => self.arn(resource)?,
            ("SQS::Queue", "Ref" | "QueueUrl") => {
                let host = format!("sqs.{}.{}", options.region(), options.dns_suffix());
                format!("https://{host}/{}/{}", options.account(), self.name(resource))
            }
            ("EKS::Cluster", "OpenIdConnectIssuerUrl") => {
                let id = options.hole(Kind::Generated, &format!("{}.OidcId", resource.key));
                format!("https://oidc.eks.{}.{}/id/{id}", options.region(), options.dns_suffix())
            }
            (_, "Ref" | "KeyId") => self.name(resource),
            _ if attribute == name_property => self.name(resource),
            _ => return None,
        })
    }

    pub fn property(&mut self, resource: &Entry, name: &str) -> Option<Node> {
        self.eval_at(resource.value.get("Properties")?, name)
    }

    /// The name that the template gives it, or else a hole for the one that CloudFormation makes up.
    pub fn name(&mut self, resource: &Entry) -> String {
        let known = ARNS.iter().find(|(kind, ..)| *kind == type_of(resource));
        match known.and_then(|(_, property, ..)| self.property(resource, property)) {
            Some(name) => match name.text() {
                Some(text) => text.strip_prefix("https://").unwrap_or(text).to_owned(),
                None => self.options.hole(Kind::Name, &resource.key),
            },
            None => self.generated_name(&resource.key),
        }
    }

    pub fn arn(&mut self, resource: &Entry) -> Option<String> {
        let &(_, _, service, pattern) =
            ARNS.iter().find(|(kind, ..)| *kind == type_of(resource))?;
        let (name, options) = (self.name(resource), self.options);
        Some(match service {
            "iam" => {
                let path = self
                    .property(resource, "Path")
                    .map_or_else(|| "/".to_owned(), |path| self.text(&path));
                // A path starts and ends with a slash, whatever a parameter puts between them.
                let path = if hole::whole(&path).is_some() { format!("{path}/") } else { path };
                options.iam_arn(&pattern.replace("/#", &format!("{path}{name}")))
            }
            "s3" => format!("arn:{}:s3:::{name}", options.partition(&options.region())),
            "secretsmanager" => {
                let suffix = options.hole(Kind::Generated, &format!("{}.Suffix", resource.key));
                options.arn(service, &pattern.replace('#', &format!("{name}-{suffix}")))
            }
            _ => options.arn(service, &pattern.replace('#', &name)),
        })
    }

    /// As `parse_assembled`, for JSON text that no function made, too.
    fn parse_json(&mut self, node: Node) -> Node {
        let node = self.parse_assembled(node);
        match node.text().map(|text| document::decode(text, &node.span)) {
            Some(parsed) => parsed.unwrap_or_else(|error| self.mistake(error, &node.span)),
            None => node,
        }
    }
}
