variable "cluster_name" {
  type = string
}

provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}

resource "aws_eks_cluster" "this" {
  name = "main"
}

resource "aws_iam_role_policy" "karpenter" {
  role   = "karpenter"
  policy = templatefile("policy.tftpl", { name = var.cluster_name })
}

resource "helm_release" "karpenter" {
  name       = "karpenter"
  repository = "oci://public.ecr.aws/karpenter"
  chart      = "karpenter"
  version    = "1.8.1"
  values = [yamlencode({
    settings       = { clusterName = var.cluster_name }
    serviceAccount = { annotations = { "eks.amazonaws.com/role-arn" = "arn:aws:iam::111122223333:role/karpenter" } }
  })]
}
