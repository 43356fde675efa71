data "aws_caller_identity" "own" {}
resource "aws_iam_role" "app" {
  name               = "app"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = "arn:aws:iam::${data.aws_caller_identity.own.account_id}:root" } }] })
}
resource "aws_iam_user" "tester" {
  name = "tester"
}
resource "aws_iam_user_policy" "tester" {
  user   = aws_iam_user.tester.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Resource = "*" }] })
}
