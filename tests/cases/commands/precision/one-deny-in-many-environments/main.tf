variable "cluster_name" {
  type = string
}

variable "release" {
  type = string
}

resource "aws_iam_role_policy" "karpenter" {
  role   = "${var.cluster_name}-karpenter"
  policy = templatefile("policy.tftpl", { name = var.cluster_name })
}

resource "helm_release" "karpenter" {
  name    = "karpenter"
  chart   = "karpenter"
  version = var.release
}

resource "aws_eks_pod_identity_association" "karpenter" {
  cluster_name    = var.cluster_name
  namespace       = "default"
  service_account = "karpenter"
  role_arn        = "arn:aws:iam::111122223333:role/${var.cluster_name}-karpenter"
}
