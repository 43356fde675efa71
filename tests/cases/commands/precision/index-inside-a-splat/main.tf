resource "kubernetes_namespace" "team" {
  count = 2
  metadata {
    name = ["web", "jobs"][count.index]
  }
}

resource "aws_iam_policy" "list" {
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:ListBucket", Resource = "arn:aws:s3:::${kubernetes_namespace.team.*.metadata.0.name[1]}" }]
  })
}
