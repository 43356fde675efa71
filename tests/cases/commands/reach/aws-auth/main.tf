provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}
resource "aws_eks_cluster" "prod" {
  name     = "prod"
  role_arn = "arn:aws:iam::111122223333:role/control-plane"
  access_config {
    authentication_mode = "CONFIG_MAP"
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
resource "aws_iam_user" "founder" {
  name = "founder"
}
resource "aws_iam_user" "intern" {
  name = "intern"
}
