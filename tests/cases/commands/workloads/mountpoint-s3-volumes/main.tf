provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}

resource "aws_iam_role" "s3" {
  name = "buckets"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "pods.eks.amazonaws.com" }, Action = ["sts:AssumeRole", "sts:TagSession"] }]
  })
}

resource "aws_iam_role_policy" "s3" {
  role = aws_iam_role.s3.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = ["s3:ListBucket"], Resource = "arn:aws:s3:::orchard" },
      { Effect = "Allow", Action = ["s3:GetObject"], Resource = ["arn:aws:s3:::orchard/scratch/*", "arn:aws:s3:::orchard/models/*"] },
      { Effect = "Allow", Action = ["s3:PutObject", "s3:AbortMultipartUpload"], Resource = "arn:aws:s3:::orchard/scratch/*" },
    ]
  })
}

resource "aws_eks_pod_identity_association" "s3" {
  cluster_name    = "orchard"
  namespace       = "kube-system"
  service_account = "s3-csi-driver-sa"
  role_arn        = aws_iam_role.s3.arn
}
