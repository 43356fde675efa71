//! The known ways from some permissions to more.

use Target::{Any, AnyIn, Itself, Star};

/// What a probe asks for.
#[derive(Clone, Copy)]
pub enum Target {
    /// Any resource of the action's service whose ARN ends with this and then a name.
    Any(&'static str),
    /// The same, in the service named first.
    AnyIn(&'static str, &'static str),
    /// The holder's own ARN, if it is a resource of this type.
    Itself(&'static str),
    Star,
}

/// Services that run the caller's code, or make any call that it asks for, as the passed role.
pub const RUNNERS: [&str; 16] = [
    "ec2",
    "lambda",
    "ecs-tasks",
    "pods.eks",
    "cloudformation",
    "codebuild",
    "glue",
    "sagemaker",
    "states",
    "ssm",
    "batch",
    "datapipeline",
    "tasks.apprunner",
    "elasticmapreduce",
    "scheduler",
    "bedrock-agentcore",
];

pub struct Path {
    /// Actions that are all needed, each with what it must be allowed on.
    pub steps: &'static [(&'static str, Target)],
    pub way: Way,
    /// Completes "… can".
    pub outcome: &'static str,
}

#[derive(Clone, Copy)]
pub enum Way {
    Iam,
    /// It also needs `iam:PassRole` on any role, for this service.
    Passing(&'static str),
    /// It changes or enters something that already holds a role.
    Entering,
}

type Steps = &'static [(&'static str, Target)];

const fn iam(steps: Steps, outcome: &'static str) -> Path {
    Path { steps, way: Way::Iam, outcome }
}

const fn passing(service: &'static str, steps: Steps) -> Path {
    Path { steps, way: Way::Passing(service), outcome: "run code as any role" }
}

const fn entering(steps: Steps, outcome: &'static str) -> Path {
    Path { steps, way: Way::Entering, outcome }
}

const ROLE: Target = Any("role/");
const USER: Target = Any("user/");
const GROUP: Target = Any("group/");
const POLICY: Target = Any("policy/");
const FUNCTION: Target = Any("function:");
const INSTANCE: Target = AnyIn("ec2", "instance/");

/// The most direct come first.
#[rustfmt::skip]
pub static PATHS: &[Path] = &[
    iam(&[("iam:AttachRolePolicy", ROLE)], "give any role any policy"),
    iam(&[("iam:PutRolePolicy", ROLE)], "give any role any policy"),
    iam(&[("iam:AttachUserPolicy", USER)], "give any user any policy"),
    iam(&[("iam:PutUserPolicy", USER)], "give any user any policy"),
    iam(&[("iam:AttachGroupPolicy", GROUP)], "give any group any policy"),
    iam(&[("iam:PutGroupPolicy", GROUP)], "give any group any policy"),
    iam(&[("iam:AttachRolePolicy", Itself("role"))], "give its own role any policy"),
    iam(&[("iam:PutRolePolicy", Itself("role"))], "give its own role any policy"),
    iam(&[("iam:AttachUserPolicy", Itself("user"))], "give its own user any policy"),
    iam(&[("iam:PutUserPolicy", Itself("user"))], "give its own user any policy"),
    iam(&[("iam:CreatePolicyVersion", POLICY)], "rewrite any managed policy"),
    iam(&[("iam:SetDefaultPolicyVersion", POLICY)], "roll back any managed policy"),
    iam(&[("iam:UpdateAssumeRolePolicy", ROLE)], "make any role trust it"),
    iam(&[("iam:AddUserToGroup", GROUP)], "join any group"),
    iam(&[("iam:CreateAccessKey", USER)], "get keys for any user"),
    iam(&[("iam:CreateLoginProfile", USER)], "set any user's password"),
    iam(&[("iam:UpdateLoginProfile", USER)], "set any user's password"),
    iam(&[("iam:DeleteRolePermissionsBoundary", ROLE)], "lift any role's boundary"),
    iam(&[("iam:DeleteUserPermissionsBoundary", USER)], "lift any user's boundary"),
    passing("ec2", &[("ec2:RunInstances", INSTANCE)]),
    passing("ec2", &[("ec2:RequestSpotInstances", Any("spot-instances-request/"))]),
    passing("ec2", &[("ec2:AssociateIamInstanceProfile", INSTANCE)]),
    passing("ec2", &[("autoscaling:CreateLaunchConfiguration", Star), ("autoscaling:CreateAutoScalingGroup", Star)]),
    passing("lambda", &[("lambda:CreateFunction", FUNCTION), ("lambda:InvokeFunction", FUNCTION)]),
    passing("lambda", &[("lambda:CreateFunction", FUNCTION), ("lambda:CreateEventSourceMapping", Star)]),
    passing("lambda", &[("lambda:CreateFunction", FUNCTION), ("lambda:AddPermission", FUNCTION)]),
    passing("ecs-tasks", &[("ecs:RunTask", Any("task-definition/"))]),
    passing("ecs-tasks", &[("ecs:RegisterTaskDefinition", Star), ("ecs:CreateService", Any("service/"))]),
    passing("pods.eks", &[("eks:CreatePodIdentityAssociation", Any("cluster/"))]),
    passing("cloudformation", &[("cloudformation:CreateStack", Any("stack/"))]),
    passing("codebuild", &[("codebuild:CreateProject", Any("project/")), ("codebuild:StartBuild", Any("project/"))]),
    passing("glue", &[("glue:CreateDevEndpoint", Star)]),
    passing("glue", &[("glue:CreateJob", Any("job/")), ("glue:StartJobRun", Any("job/"))]),
    passing("sagemaker", &[("sagemaker:CreateNotebookInstance", Any("notebook-instance/"))]),
    passing("sagemaker", &[("sagemaker:CreateTrainingJob", Any("training-job/"))]),
    passing("sagemaker", &[("sagemaker:CreateProcessingJob", Any("processing-job/"))]),
    passing("states", &[("states:CreateStateMachine", Any("stateMachine:")), ("states:StartExecution", Any("stateMachine:"))]),
    passing("tasks.apprunner", &[("apprunner:CreateService", Any("service/"))]),
    passing("datapipeline", &[("datapipeline:CreatePipeline", Star), ("datapipeline:PutPipelineDefinition", Any("pipeline/"))]),
    entering(&[("lambda:UpdateFunctionCode", FUNCTION)], "run code as any function's role"),
    entering(&[("glue:UpdateDevEndpoint", Any("devEndpoint/"))], "log in to any Glue endpoint"),
    entering(&[("ssm:SendCommand", INSTANCE), ("ssm:SendCommand", Any("document/"))], "run code on any instance"),
    entering(&[("ssm:StartSession", INSTANCE)], "open a shell on any instance"),
    entering(&[("ec2:ModifyInstanceAttribute", INSTANCE), ("ec2:StopInstances", INSTANCE), ("ec2:StartInstances", INSTANCE)], "replace any instance's user data"),
    entering(&[("ec2:CreateLaunchTemplateVersion", Any("launch-template/")), ("ec2:ModifyLaunchTemplate", Any("launch-template/"))], "replace the user data of any launch template"),
    entering(&[("ecs:ExecuteCommand", Any("task/"))], "open a shell in any task"),
    entering(&[("sagemaker:CreatePresignedNotebookInstanceUrl", Any("notebook-instance/"))], "open any notebook"),
    entering(&[("cloudformation:UpdateStack", Any("stack/"))], "act as any stack's role"),
    entering(&[("cloudformation:CreateChangeSet", Any("stack/")), ("cloudformation:ExecuteChangeSet", Any("stack/"))], "act as any stack's role"),
];

/// Whether `action` alone can be a way to more permissions.
pub fn can_escalate(action: &str) -> bool {
    let direct = PATHS.iter().filter(|path| !matches!(path.way, Way::Passing(_)));
    direct.filter_map(|path| path.steps.first()).any(|(first, _)| *first == action)
}
