provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}
resource "aws_iam_policy" "limit" {
  name   = "limit"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["s3:*", "iam:DeleteUserPermissionsBoundary"], Resource = "*" }] })
}
resource "aws_iam_policy" "storage" {
  name   = "storage"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:*", Resource = "*" }] })
}
resource "aws_iam_policy" "shared" {
  name   = "shared"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sqs:*", Resource = "*" }] })
}
resource "aws_iam_role" "near" {
  name               = "near"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = aws_iam_user.editor.arn } }] })
}
resource "aws_iam_role" "far" {
  name               = "far"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = aws_iam_role.near.arn } }] })
}
resource "aws_iam_user" "editor" {
  name = "editor"
}
resource "aws_iam_user_policy" "editor" {
  user   = aws_iam_user.editor.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:PutRolePolicy", Resource = aws_iam_role.far.arn }] })
}
resource "aws_iam_role" "locked" {
  name               = "locked"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "glue.amazonaws.com" } }] })
}
resource "aws_iam_user" "decoy_locked" {
  name = "decoy-locked"
}
resource "aws_iam_user_policy" "decoy_locked" {
  user   = aws_iam_user.decoy_locked.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:AttachRolePolicy", Resource = aws_iam_role.locked.arn }] })
}
resource "aws_iam_role" "bounded" {
  name                 = "bounded"
  assume_role_policy   = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = aws_iam_user.decoy_bounded.arn } }] })
  permissions_boundary = aws_iam_policy.storage.arn
}
resource "aws_iam_user" "decoy_bounded" {
  name = "decoy-bounded"
}
resource "aws_iam_user_policy" "decoy_bounded" {
  user   = aws_iam_user.decoy_bounded.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:AttachRolePolicy", Resource = aws_iam_role.bounded.arn }] })
}
resource "aws_iam_user" "two_roles" {
  name = "two-roles"
}
resource "aws_iam_role" "left" {
  name               = "left"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = aws_iam_user.two_roles.arn } }] })
}
resource "aws_iam_role_policy" "left" {
  role   = aws_iam_role.left.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:CreatePolicyVersion", Resource = aws_iam_policy.shared.arn }] })
}
resource "aws_iam_role" "right" {
  name                = "right"
  assume_role_policy  = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = aws_iam_user.two_roles.arn } }] })
  managed_policy_arns = [aws_iam_policy.shared.arn]
}
resource "aws_iam_user" "lifter" {
  name                 = "lifter"
  permissions_boundary = aws_iam_policy.limit.arn
}
resource "aws_iam_user_policy" "lifter" {
  user   = aws_iam_user.lifter.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "*", Resource = "*" }] })
}
resource "aws_iam_user" "creator" {
  name = "creator"
}
resource "aws_iam_user_policy" "creator" {
  user   = aws_iam_user.creator.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["iam:CreateRole", "iam:AttachRolePolicy"], Resource = "arn:aws:iam::*:role/team/*" }] })
}
resource "aws_iam_user" "decoy_delegate" {
  name = "decoy-delegate"
}
resource "aws_iam_user_policy" "decoy_delegate" {
  user   = aws_iam_user.decoy_delegate.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["iam:CreateRole", "iam:AttachRolePolicy"], Resource = "arn:aws:iam::*:role/team/*", Condition = { StringEquals = { "iam:PermissionsBoundary" = aws_iam_policy.storage.arn } } }] })
}
resource "aws_iam_group" "admins" {
  name = "admins"
}
resource "aws_iam_group_policy" "admins" {
  group  = aws_iam_group.admins.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "*", Resource = "*" }] })
}
resource "aws_iam_user" "joiner" {
  name = "joiner"
}
resource "aws_iam_user_policy" "joiner" {
  user   = aws_iam_user.joiner.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:AddUserToGroup", Resource = "*" }] })
}
resource "aws_iam_user" "decoy_joiner" {
  name = "decoy-joiner"
}
resource "aws_iam_user_policy" "decoy_joiner" {
  user   = aws_iam_user.decoy_joiner.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:AddUserToGroup", Resource = "arn:aws:iam::*:group/readers" }] })
}
