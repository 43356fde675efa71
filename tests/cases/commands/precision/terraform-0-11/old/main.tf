variable "objects" {
  default = ["arn:aws:s3:::reports/*"]
}

data "aws_iam_policy_document" "trust" {
  statement {
    actions = ["sts:AssumeRole"]

    principals {
      type        = "Service"
      identifiers = ["lambda.amazonaws.com"]
    }
  }
}

data "aws_iam_policy_document" "read" {
  statement {
    actions   = ["s3:GetObject"]
    resources = ["${var.objects}"]
  }
}

resource "aws_iam_role" "reader" {
  count              = 1
  name               = "reader"
  assume_role_policy = "${data.aws_iam_policy_document.trust.json}"
}

resource "aws_iam_role_policy" "read" {
  role   = "${aws_iam_role.reader.name}"
  policy = "${data.aws_iam_policy_document.read.json}"
}
