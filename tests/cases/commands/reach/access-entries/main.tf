provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}
resource "aws_eks_cluster" "prod" {
  name     = "prod"
  role_arn = "arn:aws:iam::111122223333:role/control-plane"
  access_config {
    authentication_mode = "API"
  }
}
resource "aws_iam_role" "reports" {
  name               = "reports"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "reports" {
  role   = aws_iam_role.reports.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::payroll/*" }] })
}
resource "aws_eks_pod_identity_association" "reports" {
  cluster_name    = "prod"
  namespace       = "finance"
  service_account = "reports"
  role_arn        = aws_iam_role.reports.arn
}
resource "aws_iam_user" "owner" {
  name = "owner"
}
resource "aws_eks_access_entry" "owner" {
  cluster_name  = "prod"
  principal_arn = aws_iam_user.owner.arn
}
resource "aws_eks_access_policy_association" "owner" {
  cluster_name  = "prod"
  principal_arn = aws_iam_user.owner.arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
  access_scope {
    type = "cluster"
  }
}
resource "aws_iam_user" "accountant" {
  name = "accountant"
}
resource "aws_eks_access_entry" "accountant" {
  cluster_name  = "prod"
  principal_arn = aws_iam_user.accountant.arn
}
resource "aws_eks_access_policy_association" "accountant" {
  cluster_name  = "prod"
  principal_arn = aws_iam_user.accountant.arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
  access_scope {
    type       = "namespace"
    namespaces = ["finance"]
  }
}
resource "aws_iam_user" "shopkeeper" {
  name = "shopkeeper"
}
resource "aws_eks_access_entry" "shopkeeper" {
  cluster_name  = "prod"
  principal_arn = aws_iam_user.shopkeeper.arn
}
resource "aws_eks_access_policy_association" "shopkeeper" {
  cluster_name  = "prod"
  principal_arn = aws_iam_user.shopkeeper.arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
  access_scope {
    type       = "namespace"
    namespaces = ["shop"]
  }
}
resource "aws_iam_user" "auditor" {
  name = "auditor"
}
resource "aws_eks_access_entry" "auditor" {
  cluster_name  = "prod"
  principal_arn = aws_iam_user.auditor.arn
}
resource "aws_eks_access_policy_association" "auditor" {
  cluster_name  = "prod"
  principal_arn = aws_iam_user.auditor.arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
  access_scope {
    type = "cluster"
  }
}
resource "aws_iam_user" "oncall" {
  name = "oncall"
}
resource "aws_eks_access_entry" "oncall" {
  cluster_name      = "prod"
  principal_arn     = aws_iam_user.oncall.arn
  kubernetes_groups = ["support"]
}
resource "aws_iam_user" "granter" {
  name = "granter"
}
resource "aws_iam_user_policy" "granter" {
  user   = aws_iam_user.granter.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["eks:CreateAccessEntry", "eks:AssociateAccessPolicy"], Resource = "*" }] })
}
resource "aws_iam_user" "limited" {
  name = "limited"
}
resource "aws_iam_user_policy" "limited" {
  user   = aws_iam_user.limited.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "eks:AssociateAccessPolicy", Resource = "*", Condition = { StringEquals = { "eks:policyArn" = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy" } } }, { Effect = "Allow", Action = "eks:CreateAccessEntry", Resource = "*", Condition = { Null = { "eks:kubernetesGroups" = "true" } } }] })
}
resource "aws_iam_user" "joiner" {
  name = "joiner"
}
resource "aws_iam_user_policy" "joiner" {
  user   = aws_iam_user.joiner.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "eks:CreateAccessEntry", Resource = "*" }] })
}
resource "aws_iam_user" "stranger" {
  name = "stranger"
}
resource "aws_iam_user_policy" "stranger" {
  user   = aws_iam_user.stranger.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "eks:AssociateAccessPolicy", Resource = "*" }] })
}
resource "aws_iam_user" "elsewhere" {
  name = "elsewhere"
}
resource "aws_iam_user_policy" "elsewhere" {
  user   = aws_iam_user.elsewhere.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "eks:*", Resource = ["arn:aws:eks:*:111122223333:cluster/test", "arn:aws:eks:*:111122223333:access-entry/test/*"] }] })
}
resource "kubernetes_role" "debug" {
  metadata {
    name      = "debug"
    namespace = "finance"
  }
  rule {
    api_groups = [""]
    resources  = ["pods/exec"]
    verbs      = ["create"]
  }
}
resource "kubernetes_role_binding" "debug" {
  metadata {
    name      = "debug"
    namespace = "finance"
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = "debug"
  }
  subject {
    kind = "Group"
    name = "support"
  }
}
