variable "documents" {}

data "aws_iam_policy_document" "all" {
  source_policy_documents = var.documents
}

resource "aws_iam_policy" "all" {
  policy = data.aws_iam_policy_document.all.json
}
