provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}
resource "aws_iam_role" "reports" {
  name               = "reports"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "reports" {
  role   = aws_iam_role.reports.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::payroll/*" }] })
}
resource "aws_iam_user" "planner" {
  name = "planner"
}
resource "aws_iam_user_policy" "planner" {
  user   = aws_iam_user.planner.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["eks:CreatePodIdentityAssociation", "iam:PassRole"], Resource = "*" }] })
}
resource "aws_iam_user" "no_pass" {
  name = "no-pass"
}
resource "aws_iam_user_policy" "no_pass" {
  user   = aws_iam_user.no_pass.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "eks:CreatePodIdentityAssociation", Resource = "*" }] })
}
resource "aws_iam_role" "operator" {
  name               = "operator"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "operator" {
  role   = aws_iam_role.operator.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["eks:CreatePodIdentityAssociation", "iam:PassRole"], Resource = "*" }] })
}
resource "aws_eks_pod_identity_association" "operator" {
  cluster_name    = "prod"
  namespace       = "ops"
  service_account = "operator"
  role_arn        = aws_iam_role.operator.arn
}
