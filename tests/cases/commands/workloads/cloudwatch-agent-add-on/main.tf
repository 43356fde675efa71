provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}

resource "aws_iam_role" "agent" {
  name = "insights"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "pods.eks.amazonaws.com" }, Action = ["sts:AssumeRole", "sts:TagSession"] }]
  })
}

resource "aws_iam_role_policy" "agent" {
  role = aws_iam_role.agent.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = ["ec2:DescribeTags", "ec2:DescribeVolumes"], Resource = "*" },
      { Effect = "Allow", Action = ["logs:CreateLogGroup", "logs:CreateLogStream", "logs:PutLogEvents"], Resource = "arn:aws:logs:eu-west-1:111122223333:log-group:/aws/containerinsights/orchard/performance:*" },
    ]
  })
}

resource "aws_eks_addon" "logs" {
  cluster_name = "orchard"
  addon_name   = "amazon-cloudwatch-observability"
  configuration_values = jsonencode({ containerLogs = { enabled = true } })
  pod_identity_association {
    service_account = "cloudwatch-agent"
    role_arn        = aws_iam_role.agent.arn
  }
}
