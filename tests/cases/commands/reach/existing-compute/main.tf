provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}
resource "aws_iam_role" "export" {
  name               = "export"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "export" {
  role   = aws_iam_role.export.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::payroll/*" }] })
}
resource "aws_iam_role" "thumbnails" {
  name               = "thumbnails"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }] })
}
resource "aws_iam_role" "builds" {
  name               = "builds"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "codebuild.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "builds" {
  role   = aws_iam_role.builds.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::payroll/*" }] })
}
resource "aws_iam_role" "bastion" {
  name               = "bastion"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "bastion" {
  role   = aws_iam_role.bastion.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::payroll/*" }, { Effect = "Allow", Action = "ssm:UpdateInstanceInformation", Resource = "*" }] })
}
resource "aws_lambda_function" "export" {
  function_name = "export"
  role          = aws_iam_role.export.arn
}
resource "aws_lambda_function" "thumbnails" {
  function_name = "thumbnails"
  role          = aws_iam_role.thumbnails.arn
}
resource "aws_iam_instance_profile" "bastion" {
  name = "bastion"
  role = aws_iam_role.bastion.name
}
resource "aws_instance" "bastion" {
  iam_instance_profile = aws_iam_instance_profile.bastion.name
  tags                 = { team = "ops" }
}
resource "aws_iam_user" "deployer" {
  name = "deployer"
}
resource "aws_iam_user_policy" "deployer" {
  user   = aws_iam_user.deployer.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "lambda:UpdateFunctionCode", Resource = "arn:aws:lambda:*:*:function:export" }] })
}
resource "aws_iam_user" "decoy_function" {
  name = "decoy-function"
}
resource "aws_iam_user_policy" "decoy_function" {
  user   = aws_iam_user.decoy_function.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "lambda:UpdateFunctionCode", Resource = "arn:aws:lambda:*:*:function:thumbnails" }] })
}
resource "aws_iam_user" "builder" {
  name = "builder"
}
resource "aws_iam_user_policy" "builder" {
  user   = aws_iam_user.builder.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "codebuild:StartBuild", Resource = "*" }] })
}
resource "aws_iam_user" "by_tag" {
  name = "by-tag"
}
resource "aws_iam_user_policy" "by_tag" {
  user   = aws_iam_user.by_tag.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ssm:StartSession", Resource = "*", Condition = { StringEquals = { "ssm:resourceTag/team" = "ops" } } }] })
}
resource "aws_iam_user" "by_arn" {
  name = "by-arn"
}
resource "aws_iam_user_policy" "by_arn" {
  user   = aws_iam_user.by_arn.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ssm:StartSession", Resource = aws_instance.bastion.arn }] })
}
resource "aws_iam_user" "decoy_tag" {
  name = "decoy-tag"
}
resource "aws_iam_user_policy" "decoy_tag" {
  user   = aws_iam_user.decoy_tag.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ssm:StartSession", Resource = "*", Condition = { StringEquals = { "ssm:resourceTag/team" = "web" } } }] })
}
