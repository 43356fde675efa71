variable "cluster_role_arn" {}

resource "aws_eks_cluster" "this" {
  name     = "demo"
  role_arn = var.cluster_role_arn
}

resource "aws_iam_role" "nodes" {
  name = "demo-nodes"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
  managed_policy_arns = [
    "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy",
    "arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly",
  ]
}
