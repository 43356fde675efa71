provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}

resource "aws_iam_role" "logs" {
  name = "logs"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "pods.eks.amazonaws.com" }, Action = ["sts:AssumeRole", "sts:TagSession"] }]
  })
}

resource "aws_iam_role_policy" "logs" {
  role = aws_iam_role.logs.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = ["logs:CreateLogStream", "logs:PutLogEvents"], Resource = "arn:aws:logs:eu-west-1:111122223333:log-group:/orchard/apps:*" },
    ]
  })
}

resource "aws_eks_pod_identity_association" "logs" {
  cluster_name    = "orchard"
  namespace       = "kube-system"
  service_account = "aws-for-fluent-bit"
  role_arn        = aws_iam_role.logs.arn
}

resource "helm_release" "aws-for-fluent-bit" {
  name      = "aws-for-fluent-bit"
  namespace = "kube-system"
  chart     = "aws-for-fluent-bit"
  version   = "0.1.35"
  values = [<<-YAML
    cloudWatchLogs:
      region: eu-west-1
      logGroupName: /orchard/pods
  YAML
  ]
}
