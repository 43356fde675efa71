provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}
resource "aws_iam_role" "admin" {
  name               = "admin"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }, { Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }, { Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = "arn:aws:iam::111122223333:root" }, Condition = { StringEquals = { "aws:PrincipalTag/team" = "ops" } } }] })
}
resource "aws_iam_role_policy" "admin" {
  role   = aws_iam_role.admin.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "*", Resource = "*" }] })
}
resource "aws_iam_policy" "storage_only" {
  name   = "storage-only"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["s3:*", "iam:PutUserPolicy"], Resource = "*" }] })
}
resource "aws_iam_user" "named" {
  name = "named"
}
resource "aws_iam_user_policy" "named" {
  user   = aws_iam_user.named.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:PassRole", Resource = "*" }, { Effect = "Allow", Action = ["lambda:CreateFunction", "lambda:InvokeFunction"], Resource = "arn:aws:lambda:*:*:function:team-*" }] })
}
resource "aws_iam_user" "tagging" {
  name = "tagging"
}
resource "aws_iam_user_policy" "tagging" {
  user   = aws_iam_user.tagging.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["iam:PassRole", "lambda:InvokeFunction"], Resource = "*" }, { Effect = "Allow", Action = "lambda:CreateFunction", Resource = "*", Condition = { StringEquals = { "aws:RequestTag/team" = "a", "aws:RequestedRegion" = "eu-west-1" } } }] })
}
resource "aws_iam_user" "operator" {
  name = "operator"
  tags = { team = "ops" }
}
resource "aws_iam_user_policy" "operator" {
  user   = aws_iam_user.operator.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Resource = "*" }] })
}
resource "aws_iam_user" "office" {
  name = "office"
}
resource "aws_iam_user_policy" "office" {
  user   = aws_iam_user.office.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["iam:PassRole", "lambda:CreateFunction", "lambda:InvokeFunction"], Resource = "*", Condition = { IpAddress = { "aws:SourceIp" = "203.0.113.0/24" } } }] })
}
resource "aws_iam_user" "decoy_tag" {
  name = "decoy-tag"
  tags = { team = "web" }
}
resource "aws_iam_user_policy" "decoy_tag" {
  user   = aws_iam_user.decoy_tag.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Resource = "*" }] })
}
resource "aws_iam_user" "decoy_names" {
  name = "decoy-names"
}
resource "aws_iam_user_policy" "decoy_names" {
  user   = aws_iam_user.decoy_names.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:PassRole", Resource = "*" }, { Effect = "Allow", Action = "lambda:CreateFunction", Resource = "arn:aws:lambda:*:*:function:a-*" }, { Effect = "Allow", Action = "lambda:InvokeFunction", Resource = "arn:aws:lambda:*:*:function:b-*" }] })
}
resource "aws_iam_user" "decoy_service" {
  name = "decoy-service"
}
resource "aws_iam_user_policy" "decoy_service" {
  user   = aws_iam_user.decoy_service.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "lambda:*", Resource = "*" }, { Effect = "Allow", Action = "iam:PassRole", Resource = "*", Condition = { StringEquals = { "iam:PassedToService" = "glue.amazonaws.com" } } }, { Effect = "Deny", Action = "lambda:Update*", Resource = "*" }] })
}
resource "aws_iam_user" "decoy_trust" {
  name = "decoy-trust"
}
resource "aws_iam_user_policy" "decoy_trust" {
  user   = aws_iam_user.decoy_trust.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["iam:PassRole", "glue:*"], Resource = "*" }] })
}
resource "aws_iam_user" "decoy_profile" {
  name = "decoy-profile"
}
resource "aws_iam_user_policy" "decoy_profile" {
  user   = aws_iam_user.decoy_profile.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["iam:PassRole", "ec2:RunInstances"], Resource = "*" }] })
}
resource "aws_iam_user" "decoy_denied" {
  name = "decoy-denied"
}
resource "aws_iam_user_policy" "decoy_denied" {
  user   = aws_iam_user.decoy_denied.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["iam:PassRole", "lambda:CreateFunction", "lambda:InvokeFunction"], Resource = "*" }, { Effect = "Deny", Action = "iam:PassRole", Resource = aws_iam_role.admin.arn }] })
}
resource "aws_iam_user" "decoy_boundary" {
  name                 = "decoy-boundary"
  permissions_boundary = aws_iam_policy.storage_only.arn
}
resource "aws_iam_user_policy" "decoy_boundary" {
  user   = aws_iam_user.decoy_boundary.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "*", Resource = "*" }] })
}
resource "aws_iam_user" "decoy_expired" {
  name = "decoy-expired"
}
resource "aws_iam_user_policy" "decoy_expired" {
  user   = aws_iam_user.decoy_expired.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:PutUserPolicy", Resource = "*", Condition = { DateLessThan = { "aws:CurrentTime" = "2020-01-01T00:00:00Z" } } }] })
}
resource "aws_iam_user" "decoy_listed" {
  name = "decoy-listed"
}
resource "aws_iam_user_policy" "decoy_listed" {
  user   = aws_iam_user.decoy_listed.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:AttachUserPolicy", Resource = "*", Condition = { ArnEquals = { "iam:PolicyARN" = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess" } } }] })
}
resource "aws_iam_role" "decoy_no_way_in" {
  name               = "decoy-no-way-in"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "states.amazonaws.com" } }] })
}
resource "aws_iam_role_policy" "decoy_no_way_in" {
  role   = aws_iam_role.decoy_no_way_in.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["iam:AttachUserPolicy", "iam:PutGroupPolicy"], Resource = "*" }] })
}
