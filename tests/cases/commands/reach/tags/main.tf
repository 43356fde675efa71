provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}
resource "aws_iam_user" "owner" {
  name = "owner"
  tags = { team = "ops" }
}
resource "aws_iam_user_policy" "owner" {
  user   = aws_iam_user.owner.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "*", Resource = "*" }] })
}
resource "aws_iam_role" "machine" {
  name               = "machine"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }, { Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = "arn:aws:iam::111122223333:root" }, Condition = { StringEquals = { "aws:PrincipalTag/team" = "ops" } } }] })
}
resource "aws_iam_role_policy" "machine" {
  role   = aws_iam_role.machine.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "*", Resource = "*" }] })
}
resource "aws_iam_instance_profile" "machine" {
  name = "machine"
  role = aws_iam_role.machine.name
}
resource "aws_instance" "vault" {
  iam_instance_profile = "machine"
  tags                 = { locked = "yes" }
}
resource "aws_iam_user" "manager" {
  name = "manager"
}
resource "aws_iam_user_policy" "manager" {
  user   = aws_iam_user.manager.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:CreateAccessKey", Resource = "*", Condition = { StringEquals = { "aws:ResourceTag/team" = "dev" } } }, { Effect = "Allow", Action = "iam:TagUser", Resource = "*" }] })
}
resource "aws_iam_user" "decoy_manager" {
  name = "decoy-manager"
}
resource "aws_iam_user_policy" "decoy_manager" {
  user   = aws_iam_user.decoy_manager.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "iam:CreateAccessKey", Resource = "*", Condition = { StringEquals = { "aws:ResourceTag/team" = "dev" } } }, { Effect = "Allow", Action = "iam:TagUser", Resource = "*", Condition = { "ForAllValues:StringEquals" = { "aws:TagKeys" = ["phone"] } } }] })
}
resource "aws_iam_user" "promoted" {
  name = "promoted"
}
resource "aws_iam_user_policy" "promoted" {
  user   = aws_iam_user.promoted.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Resource = "*" }, { Effect = "Allow", Action = "iam:TagUser", Resource = "arn:aws:iam::*:user/$${aws:username}" }] })
}
resource "aws_iam_user" "untagger" {
  name = "untagger"
}
resource "aws_iam_user_policy" "untagger" {
  user   = aws_iam_user.untagger.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ec2:DeleteTags", Resource = "*" }] })
}
resource "aws_iam_user" "decoy_launcher" {
  name = "decoy-launcher"
}
resource "aws_iam_user_policy" "decoy_launcher" {
  user   = aws_iam_user.decoy_launcher.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ec2:CreateTags", Resource = "*", Condition = { StringEquals = { "ec2:CreateAction" = "RunInstances" } } }] })
}
resource "aws_iam_role" "upkeep" {
  name               = "upkeep"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = [aws_iam_user.untagger.arn, aws_iam_user.decoy_launcher.arn] } }] })
}
resource "aws_iam_role_policy" "upkeep" {
  role   = aws_iam_role.upkeep.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = ["ec2:ModifyInstanceAttribute", "ec2:StopInstances", "ec2:StartInstances"], Resource = "*", Condition = { StringNotEquals = { "aws:ResourceTag/locked" = "yes" } } }] })
}
