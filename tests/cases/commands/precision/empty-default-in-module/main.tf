variable "logs" {
  default = {}
}

variable "bucket_arn" {
  default = ""
}

locals {
  names = [for name, _ in var.logs : name]
}

data "aws_iam_policy_document" "write" {
  statement {
    actions   = ["logs:PutLogEvents"]
    resources = [for name in local.names : "arn:aws:logs:*:*:log-group:${name}:*"]
  }

  statement {
    actions   = ["s3:PutObject"]
    resources = ["${var.bucket_arn}/*"]
  }
}

resource "aws_iam_policy" "write" {
  policy = data.aws_iam_policy_document.write.json
}
