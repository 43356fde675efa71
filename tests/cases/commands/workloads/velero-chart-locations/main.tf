provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}

resource "aws_iam_role" "velero" {
  name = "backups"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Federated = "arn:aws:iam::111122223333:oidc-provider/oidc.eks.eu-west-1.amazonaws.com/id/0A1B2C3D" }, Action = "sts:AssumeRoleWithWebIdentity", Condition = { StringEquals = { "oidc.eks.eu-west-1.amazonaws.com/id/0A1B2C3D:sub" = "system:serviceaccount:velero:velero-server" } } }]
  })
}

resource "aws_iam_role_policy" "velero" {
  role = aws_iam_role.velero.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = ["s3:ListBucket"], Resource = "arn:aws:s3:::orchard-backups" },
      { Effect = "Allow", Action = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"], Resource = "arn:aws:s3:::orchard-backups/staging/*" },
    ]
  })
}

resource "helm_release" "velero" {
  name      = "velero"
  namespace = "velero"
  chart     = "velero"
  version   = "8.1.0"
  values = [<<-YAML
    snapshotsEnabled: false
    serviceAccount:
      server:
        annotations:
          eks.amazonaws.com/role-arn: ${aws_iam_role.velero.arn}
    configuration:
      backupStorageLocation:
        - {name: default, provider: aws, bucket: orchard-backups, prefix: prod}
  YAML
  ]
}
