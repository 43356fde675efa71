//! What runs with a role, and who may change what runs in the cluster. Only paths are made of it.

use std::sync::Arc;

use crate::text::{Located, Node, Span};

#[derive(Clone, Debug, Default)]
pub struct Runtime {
    pub compute: Vec<Compute>,
    /// By a policy's ARN, the documents of its other versions, where an account dump lists them all.
    pub versions: Vec<(String, Arc<[Node]>)>,
    pub node_groups: Vec<NodeGroup>,
    pub pods: Vec<Pod>,
    pub members: Vec<Member>,
    pub access_policies: Vec<AccessPolicy>,
    pub roles: Vec<KubernetesRole>,
    pub bindings: Vec<RoleBinding>,
    /// The namespaces whose Pod Security level keeps pods off their nodes.
    pub restricted: Vec<String>,
}

/// A function, instance, project, stack or the like that has a role.
#[derive(Clone, Debug)]
pub struct Compute {
    pub name: String,
    pub arn: String,
    /// The hole that stands for its whole ARN where a policy refers to it.
    pub reference: Option<String>,
    /// A name or an ARN.
    pub role: String,
    /// `role` names an instance profile.
    pub has_profile: bool,
    /// `None` if they are not known.
    pub tags: Option<Vec<(String, String)>>,
}

#[derive(Clone, Debug)]
pub struct NodeGroup {
    pub cluster: Option<String>,
    pub role: Located<String>,
    /// Whether a pod off the host network reaches the instance's metadata, if that is known.
    pub is_open_to_pods: Option<Located<bool>>,
}

#[derive(Clone, Debug)]
pub struct Pod {
    pub namespace: String,
    pub service_account: Located<String>,
    /// Where it asks for the host's network, or for the run of the host.
    pub on_host: Option<Span>,
}

/// A role or user that an access entry or `aws-auth` lets into the cluster.
#[derive(Clone, Debug)]
pub struct Member {
    pub cluster: Option<String>,
    pub arn: Located<String>,
    pub username: Option<String>,
    pub groups: Vec<String>,
    pub is_entry: bool,
}

#[derive(Clone, Debug)]
pub struct AccessPolicy {
    pub cluster: Option<String>,
    pub principal: String,
    pub policy: Located<String>,
    /// `None` for the whole cluster.
    pub namespaces: Option<Vec<String>>,
}

/// A `Role`, or without a namespace a `ClusterRole`.
#[derive(Clone, Debug)]
pub struct KubernetesRole {
    pub namespace: Option<String>,
    pub name: String,
    pub rules: Vec<KubernetesRule>,
    /// The built-in roles that take its rules too.
    pub aggregates_to: Vec<String>,
}

#[derive(Clone, Debug, Hash)]
pub struct KubernetesRule {
    pub groups: Vec<String>,
    pub resources: Vec<String>,
    pub verbs: Vec<String>,
    /// None at all is every object.
    pub names: Vec<String>,
}

/// A `RoleBinding`, or without a namespace a `ClusterRoleBinding`.
#[derive(Clone, Debug)]
pub struct RoleBinding {
    pub namespace: Option<String>,
    pub role: Located<String>,
    pub is_of_cluster_role: bool,
    pub subjects: Vec<BoundSubject>,
}

#[derive(Clone, Debug)]
pub enum BoundSubject {
    /// `NAMESPACE/NAME`
    ServiceAccount(String),
    User(String),
    Group(String),
}

/// A type of compute, and how Terraform and CloudFormation write it.
pub struct ComputeType {
    pub service: &'static str,
    /// The last field of its ARN, in which `@` is its name and `#` an id that AWS makes up.
    pub resource: &'static str,
    pub has_profile: bool,
    pub terraform: Spelling,
    pub cloudformation: Spelling,
}

/// A resource type, the argument that names it, and the path to its role.
pub type Spelling = (&'static str, &'static str, &'static [&'static str]);

const fn compute(
    service: &'static str,
    resource: &'static str,
    terraform: Spelling,
    cloudformation: Spelling,
) -> ComputeType {
    ComputeType { service, resource, has_profile: false, terraform, cloudformation }
}

const fn machine(
    resource: &'static str,
    terraform: Spelling,
    cloudformation: Spelling,
) -> ComputeType {
    ComputeType { has_profile: true, ..compute("ec2", resource, terraform, cloudformation) }
}

const LAUNCH_TEMPLATE: [Spelling; 2] = [
    ("aws_launch_template", "name", &["iam_instance_profile"]),
    ("EC2::LaunchTemplate", "LaunchTemplateName", &["LaunchTemplateData", "IamInstanceProfile"]),
];

#[rustfmt::skip]
pub const COMPUTE_TYPES: [ComputeType; 14] = [
    compute("lambda", "function:@", ("aws_lambda_function", "function_name", &["role"]), ("Lambda::Function", "FunctionName", &["Role"])),
    compute("lambda", "function:@", ("", "", &[]), ("Serverless::Function", "FunctionName", &["Role"])),
    machine("instance/#", ("aws_instance", "", &["iam_instance_profile"]), ("EC2::Instance", "", &["IamInstanceProfile"])),
    machine("instance/#", ("aws_launch_configuration", "name", &["iam_instance_profile"]), ("AutoScaling::LaunchConfiguration", "LaunchConfigurationName", &["IamInstanceProfile"])),
    machine("launch-template/#", LAUNCH_TEMPLATE[0], LAUNCH_TEMPLATE[1]),
    machine("instance/#", LAUNCH_TEMPLATE[0], LAUNCH_TEMPLATE[1]),
    compute("codebuild", "project/@", ("aws_codebuild_project", "name", &["service_role"]), ("CodeBuild::Project", "Name", &["ServiceRole"])),
    compute("cloudformation", "stack/@/#", ("aws_cloudformation_stack", "name", &["iam_role_arn"]), ("", "", &[])),
    compute("glue", "devEndpoint/@", ("aws_glue_dev_endpoint", "name", &["role_arn"]), ("Glue::DevEndpoint", "EndpointName", &["RoleArn"])),
    compute("sagemaker", "notebook-instance/@", ("aws_sagemaker_notebook_instance", "name", &["role_arn"]), ("SageMaker::NotebookInstance", "NotebookInstanceName", &["RoleArn"])),
    compute("apprunner", "service/@/#", ("aws_apprunner_service", "service_name", &["instance_configuration", "instance_role_arn"]), ("AppRunner::Service", "ServiceName", &["InstanceConfiguration", "InstanceRoleArn"])),
    compute("ecs", "task/#", ("aws_ecs_task_definition", "family", &["task_role_arn"]), ("ECS::TaskDefinition", "Family", &["TaskRoleArn"])),
    compute("bedrock-agentcore", "code-interpreter-custom/@-#", ("aws_bedrockagentcore_code_interpreter", "name", &["execution_role_arn"]), ("BedrockAgentCore::CodeInterpreterCustom", "Name", &["ExecutionRoleArn"])),
    compute("states", "stateMachine:@", ("aws_sfn_state_machine", "name", &["role_arn"]), ("StepFunctions::StateMachine", "StateMachineName", &["RoleArn"])),
];

impl ComputeType {
    pub fn resource(&self, name: &str, id: &str) -> String {
        let parts = self.resource.split('@').map(|part| part.replace('#', id));
        parts.collect::<Vec<_>>().join(name)
    }

    /// Whether the resource that a block of this type defines is the thing itself, with its tags and its id.
    pub fn is_itself(&self) -> bool {
        match self.resource {
            "instance/#" => self.terraform.0 == "aws_instance",
            resource => resource != "task/#",
        }
    }
}

impl NodeGroup {
    /// From a launch template's metadata options. IMDSv1 needs no token, so no limit holds a pod back.
    pub fn by_options(
        limit: Option<Located<String>>,
        tokens: Option<Located<String>>,
    ) -> Option<Located<bool>> {
        if let Some(tokens) = tokens.filter(|tokens| tokens.value == "optional") {
            return Some(Located { value: true, span: tokens.span });
        }
        let Located { value, span } = limit?;
        // A Terraform state has 0 for a limit that is not set.
        let limit = value.parse::<u32>().ok().filter(|limit| *limit > 0)?;
        Some(Located { value: limit > 1, span })
    }

    /// For a managed group without a launch template.
    pub fn by_ami_type(Located { value, span }: Located<String>) -> Option<Located<bool>> {
        let is_known = value.starts_with("AL2");
        is_known.then(|| Located { value: !value.starts_with("AL2023"), span })
    }
}

impl Runtime {
    pub fn absorb(&mut self, other: Self) {
        self.compute.extend(other.compute);
        self.versions.extend(other.versions);
        self.node_groups.extend(other.node_groups);
        self.pods.extend(other.pods);
        self.members.extend(other.members);
        self.access_policies.extend(other.access_policies);
        self.roles.extend(other.roles);
        self.bindings.extend(other.bindings);
        self.restricted.extend(other.restricted);
    }
}
