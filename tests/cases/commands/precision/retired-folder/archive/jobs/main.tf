resource "aws_iam_policy" "jobs" {
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sqs:SendMesage", Resource = "*" }]
  })
}
