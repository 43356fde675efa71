provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}
resource "aws_iam_role" "checkout" {
  name               = "checkout"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "checkout" {
  role   = aws_iam_role.checkout.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Resource = "*" }] })
}
resource "aws_iam_role" "banner" {
  name               = "banner"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { Service = "pods.eks.amazonaws.com" } }] })
}
resource "aws_iam_role" "exporter" {
  name               = "exporter"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["sts:AssumeRole", "sts:TagSession"], Principal = { AWS = "arn:aws:iam::111122223333:root" } }] })
}
resource "aws_iam_role_policy" "exporter" {
  role   = aws_iam_role.exporter.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::payroll/*" }] })
}
resource "aws_eks_pod_identity_association" "till" {
  cluster_name    = "prod"
  namespace       = "shop"
  service_account = "till"
  role_arn        = aws_iam_role.checkout.arn
}
resource "aws_eks_pod_identity_association" "adverts" {
  cluster_name    = "prod"
  namespace       = "shop"
  service_account = "adverts"
  role_arn        = aws_iam_role.banner.arn
}
