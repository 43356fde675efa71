provider "aws" {
  alias = "login"
}
provider "aws" {
  assume_role { role_arn = "arn:aws:iam::${data.aws_caller_identity.login.id}:role/deploy" }
}
data "aws_caller_identity" "login" { provider = aws.login }

module "archive" { source = "github.com/example/identity-platform//archive" }

variable "bucket" { default = "" }
variable "topic_arn" { default = "<your topic>" }

resource "aws_ssm_parameter" "vendor" {
  name           = "vendor-account"
  insecure_value = "Placeholder"
  lifecycle { ignore_changes = [insecure_value] }
}
resource "aws_iam_role" "vendor" {
  name = "vendor"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { AWS = "arn:aws:iam::${aws_ssm_parameter.vendor.insecure_value}:root" } }]
  })
}
resource "aws_iam_policy" "publish" {
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sns:Publish", Resource = var.topic_arn },
    { Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::${var.bucket}/*" }]
  })
}
resource "aws_iam_policy" "read" {
  policy = file(pathexpand("${path.module}/read.json"))
}
