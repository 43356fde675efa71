resource "aws_eks_pod_identity_association" "storefront" {
  cluster_name    = aws_eks_cluster.this.name
  namespace       = "shop"
  service_account = "storefront"
  role_arn        = aws_iam_role.storefront.arn
}

resource "aws_iam_role" "storefront" {
  name               = "shop-storefront"
  assume_role_policy = data.aws_iam_policy_document.pods.json
}

resource "aws_iam_role_policy" "storefront" {
  role = aws_iam_role.storefront.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::shop-pictures/*" },
    ]
  })
}

resource "aws_iam_role" "reports" {
  name = "shop-reports"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { AWS = "111122223333" }, Action = ["sts:AssumeRole", "sts:TagSession"] }]
  })
}

resource "aws_iam_role_policy" "reports" {
  role = aws_iam_role.reports.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::shop-payroll/*" }]
  })
}
