resource "aws_iam_role" "pods" {
  name = "pods"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "eks-fargate-pods.amazonaws.com" } }]
  })
}
resource "aws_iam_role_policy_attachment" "pods" {
  for_each   = toset(["AmazonEKSFargatePodExecutionRolePolicy", "AmazonEKS_CNI_Policy"])
  role       = aws_iam_role.pods.name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}
resource "kubernetes_config_map" "aws_auth" {
  metadata {
    name      = "aws-auth"
    namespace = "kube-system"
  }
  data = {
    mapRoles = yamlencode([{
      rolearn  = aws_iam_role.pods.arn
      username = "system:node:{{SessionName}}"
      groups   = ["system:bootstrappers", "system:nodes", "system:node-proxier"]
    }])
  }
}
