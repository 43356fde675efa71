variable "role_arn" {}

resource "aws_eks_node_group" "this" {
  cluster_name  = "demo"
  node_role_arn = var.role_arn
}
