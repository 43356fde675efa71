provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}
resource "aws_iam_role" "shared" {
  name               = "shared"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "shared" {
  role   = aws_iam_role.shared.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::payroll/$${aws:PrincipalTag/kubernetes-namespace}/*" }, { Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Resource = "*" }] })
}
resource "aws_eks_pod_identity_association" "ledger" {
  cluster_name    = "prod"
  namespace       = "finance"
  service_account = "ledger"
  role_arn        = aws_iam_role.shared.arn
}
resource "aws_eks_pod_identity_association" "till" {
  cluster_name    = "prod"
  namespace       = "shop"
  service_account = "till"
  role_arn        = aws_iam_role.shared.arn
}
resource "aws_eks_pod_identity_association" "narrowed" {
  cluster_name         = "prod"
  namespace            = "finance"
  service_account      = "narrowed"
  role_arn             = aws_iam_role.shared.arn
  disable_session_tags = true
  policy               = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sqs:SendMessage", Resource = "*" }] })
}
resource "aws_eks_pod_identity_association" "untagged" {
  cluster_name         = "prod"
  namespace            = "ops"
  service_account      = "untagged"
  role_arn             = aws_iam_role.shared.arn
  disable_session_tags = true
}
resource "aws_iam_role" "plain" {
  name               = "plain"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = aws_iam_role.shared.arn } }] })
}
resource "aws_iam_role_policy" "plain" {
  role   = aws_iam_role.plain.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "kms:Sign", Resource = "*" }] })
}
resource "aws_iam_role" "for_ec2" {
  name               = "for-ec2"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "for_ec2" {
  role   = aws_iam_role.for_ec2.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::payroll/*" }] })
}
resource "aws_eks_pod_identity_association" "untrusted" {
  cluster_name    = "prod"
  namespace       = "finance"
  service_account = "untrusted"
  role_arn        = aws_iam_role.for_ec2.arn
}
resource "aws_iam_role" "first" {
  name               = "first"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "first" {
  role   = aws_iam_role.first.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Resource = "*" }, { Effect = "Allow", Action = "sns:Publish", Resource = "*" }] })
}
resource "aws_iam_role" "second" {
  name               = "second"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { AWS = aws_iam_role.first.arn } }] })
}
resource "aws_iam_role_policy" "second" {
  role   = aws_iam_role.second.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ses:SendEmail", Resource = "*" }] })
}
resource "aws_eks_pod_identity_association" "chained" {
  cluster_name    = "prod"
  namespace       = "mail"
  service_account = "chained"
  role_arn        = aws_iam_role.first.arn
  target_role_arn = aws_iam_role.second.arn
}
