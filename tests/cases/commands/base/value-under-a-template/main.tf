variable "verb" {
  default = "GetObjekt"
}

resource "aws_iam_policy" "app" {
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:${var.verb}", Resource = "arn:aws:s3:::reports/*" }]
  })
}
