provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}

resource "aws_iam_role" "shop" {
  name = "team-shop"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Federated = "arn:aws:iam::111122223333:oidc-provider/oidc.eks.eu-west-1.amazonaws.com/id/0A1B2C3D" }, Action = "sts:AssumeRoleWithWebIdentity", Condition = { StringEquals = { "oidc.eks.eu-west-1.amazonaws.com/id/0A1B2C3D:sub" = "system:serviceaccount:shop:reader" } } }]
  })
}

resource "aws_iam_role_policy" "shop" {
  role = aws_iam_role.shop.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = ["secretsmanager:GetSecretValue"], Resource = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:shop/*" },
    ]
  })
}

resource "aws_iam_role" "mail" {
  name = "team-mail"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Federated = "arn:aws:iam::111122223333:oidc-provider/oidc.eks.eu-west-1.amazonaws.com/id/0A1B2C3D" }, Action = "sts:AssumeRoleWithWebIdentity", Condition = { StringEquals = { "oidc.eks.eu-west-1.amazonaws.com/id/0A1B2C3D:sub" = "system:serviceaccount:mail:reader" } } }]
  })
}

resource "aws_iam_role_policy" "mail" {
  role = aws_iam_role.mail.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = ["secretsmanager:GetSecretValue"], Resource = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:mail/*" },
    ]
  })
}

resource "helm_release" "external-secrets" {
  name      = "external-secrets"
  namespace = "external-secrets"
  chart     = "external-secrets"
  version   = "0.19.2"
}
