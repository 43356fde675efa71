resource "aws_iam_policy" "read" {
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      for service in ["warehouse", "firewall", "balancer"] : { Effect = "Allow", Action = "${service}:View*", Resource = "*" }
    ]
  })
}
