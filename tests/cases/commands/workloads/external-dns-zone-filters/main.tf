provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}

resource "aws_iam_role" "dns" {
  name = "dns"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "pods.eks.amazonaws.com" }, Action = ["sts:AssumeRole", "sts:TagSession"] }]
  })
}

resource "aws_iam_role_policy" "dns" {
  role = aws_iam_role.dns.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = ["route53:ListHostedZones", "route53:ListResourceRecordSets"], Resource = "*" },
      { Effect = "Allow", Action = ["route53:ChangeResourceRecordSets"], Resource = "arn:aws:route53:::hostedzone/Z1", Condition = { "ForAllValues:StringLike" = { "route53:ChangeResourceRecordSetsActions" = ["CREATE", "UPSERT"], "route53:ChangeResourceRecordSetsNormalizedRecordNames" = "*.example.com" } } },
    ]
  })
}

resource "aws_eks_pod_identity_association" "dns" {
  cluster_name    = "orchard"
  namespace       = "dns"
  service_account = "external-dns"
  role_arn        = aws_iam_role.dns.arn
}

resource "helm_release" "external-dns" {
  name      = "external-dns"
  namespace = "dns"
  chart     = "external-dns"
  version   = "1.18.0"
  values = [<<-YAML
    provider:
      name: aws
    domainFilters: [example.com]
    extraArgs:
      - --zone-id-filter=Z1
      - --zone-id-filter=Z2
  YAML
  ]
}
