variable "sync" { default = false }
variable "target_arn" {
  type    = string
  default = null
}
data "aws_iam_policy_document" "sync" {
  count = var.sync ? 1 : 0
  statement {
    actions   = ["s3:ListBucket"]
    resources = [var.target_arn]
  }
}
resource "aws_iam_policy" "sync" {
  count  = var.sync ? 1 : 0
  policy = data.aws_iam_policy_document.sync[0].json
}
