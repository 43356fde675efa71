resource "aws_iam_role" "gpu" {
  name = "orchard-gpu"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "ec2.amazonaws.com" }, Action = ["sts:AssumeRole"] }]
  })
}

resource "aws_iam_role_policy_attachment" "gpu" {
  for_each   = toset(["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"])
  role       = aws_iam_role.gpu.name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "kubernetes_manifest" "gpu" {
  manifest = {
    apiVersion = "eks.amazonaws.com/v1"
    kind       = "NodeClass"
    metadata   = { name = "gpu" }
    spec       = { role = aws_iam_role.gpu.name }
  }
}
