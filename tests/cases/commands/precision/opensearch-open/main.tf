data "aws_iam_policy_document" "search" {
  statement {
    actions   = ["es:ESHttp*"]
    resources = ["arn:aws:es:us-east-1:111122223333:domain/demo/*"]
    principals {
      type        = "AWS"
      identifiers = ["*"]
    }
  }
}
resource "aws_opensearch_domain" "search" {
  domain_name     = "demo"
  access_policies = data.aws_iam_policy_document.search.json
}
