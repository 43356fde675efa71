resource "aws_iam_policy" "send" {
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sqs:SendMesage", Resource = "arn:aws:sqs:*:*:${var.queue_name}" }]
  })
}
