provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}

resource "aws_iam_role" "efs" {
  name = "storage"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "pods.eks.amazonaws.com" }, Action = ["sts:AssumeRole", "sts:TagSession"] }]
  })
}

resource "aws_iam_role_policy" "efs" {
  role = aws_iam_role.efs.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = ["elasticfilesystem:DescribeFileSystems", "elasticfilesystem:DescribeAccessPoints"], Resource = "*" },
      { Effect = "Allow", Action = ["elasticfilesystem:CreateAccessPoint", "elasticfilesystem:TagResource", "elasticfilesystem:DeleteAccessPoint"], Resource = ["arn:aws:elasticfilesystem:eu-west-1:111122223333:file-system/fs-0aaa", "arn:aws:elasticfilesystem:eu-west-1:111122223333:access-point/*"] },
    ]
  })
}

resource "aws_eks_pod_identity_association" "efs" {
  cluster_name    = "orchard"
  namespace       = "kube-system"
  service_account = "efs-csi-controller-sa"
  role_arn        = aws_iam_role.efs.arn
}

resource "kubernetes_storage_class_v1" "archive" {
  metadata {
    name = "archive"
  }
  storage_provisioner = "efs.csi.aws.com"
  parameters          = { provisioningMode = "efs-ap", fileSystemId = "fs-0bbb" }
}
