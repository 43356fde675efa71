provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}

resource "aws_iam_role" "eso" {
  name = "secrets"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "pods.eks.amazonaws.com" }, Action = ["sts:AssumeRole", "sts:TagSession"] }]
  })
}

resource "aws_iam_role_policy" "eso" {
  role = aws_iam_role.eso.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = ["secretsmanager:GetSecretValue"], Resource = [aws_secretsmanager_secret.db.arn, "arn:aws:secretsmanager:eu-west-1:111122223333:secret:shop/*", "arn:aws:secretsmanager:eu-west-1:111122223333:secret:mail"] },
      { Effect = "Allow", Action = ["secretsmanager:ListSecrets"], Resource = "*" },
      { Effect = "Allow", Action = ["ssm:GetParameter"], Resource = "arn:aws:ssm:eu-west-1:111122223333:parameter/shop/*" },
    ]
  })
}

resource "aws_eks_pod_identity_association" "eso" {
  cluster_name    = "orchard"
  namespace       = "external-secrets"
  service_account = "external-secrets"
  role_arn        = aws_iam_role.eso.arn
}

resource "aws_secretsmanager_secret" "db" {
  name = "db"
}

resource "helm_release" "external-secrets" {
  name      = "external-secrets"
  namespace = "external-secrets"
  chart     = "external-secrets"
  version   = "0.19.2"
}
