resource "aws_opensearch_domain" "logs" {
  domain_name = "logs"
  vpc_options { subnet_ids = ["subnet-1"] }
}

resource "aws_opensearch_domain_policy" "logs" {
  domain_name = aws_opensearch_domain.logs.domain_name
  access_policies = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = "*", Action = "es:*", Resource = "arn:aws:es:eu-west-1:111122223333:domain/logs/*" }]
  })
}
