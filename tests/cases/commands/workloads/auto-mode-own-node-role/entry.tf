resource "aws_eks_access_entry" "gpu" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = aws_iam_role.gpu.arn
  type          = "EC2_LINUX"
}
