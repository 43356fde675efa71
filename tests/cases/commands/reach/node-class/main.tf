provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}
resource "aws_iam_role" "karpenter" {
  name               = "karpenter"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "karpenter" {
  role   = aws_iam_role.karpenter.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["ec2:RunInstances", "ec2:CreateFleet", "ec2:CreateLaunchTemplate"], Resource = "*", Condition = { StringEquals = { "aws:RequestTag/kubernetes.io/cluster/prod" = "owned" }, StringLike = { "aws:RequestTag/karpenter.sh/nodepool" = "*" } } }, { Effect = "Allow", Action = "iam:PassRole", Resource = "arn:aws:iam::111122223333:role/node-*", Condition = { StringEquals = { "iam:PassedToService" = "ec2.amazonaws.com" } } }, { Effect = "Allow", Action = ["iam:CreateInstanceProfile", "iam:AddRoleToInstanceProfile", "pricing:GetProducts"], Resource = "*" }] })
}
resource "aws_eks_pod_identity_association" "karpenter" {
  cluster_name    = "prod"
  namespace       = "kube-system"
  service_account = "karpenter"
  role_arn        = aws_iam_role.karpenter.arn
}
resource "aws_iam_role" "node_finance" {
  name               = "node-finance"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "node_finance" {
  role   = aws_iam_role.node_finance.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::payroll/*" }] })
}
resource "aws_iam_role" "bastion" {
  name               = "bastion"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "bastion" {
  role   = aws_iam_role.bastion.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "kms:Sign", Resource = "*" }] })
}
resource "aws_iam_role" "node_function" {
  name               = "node-function"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "node_function" {
  role   = aws_iam_role.node_function.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "kms:Sign", Resource = "*" }] })
}
