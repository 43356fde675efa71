provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}

resource "aws_iam_role" "cluster" {
  name = "orchard-cluster"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "eks.amazonaws.com" }, Action = ["sts:AssumeRole", "sts:TagSession"] }]
  })
}

resource "aws_iam_role_policy_attachment" "cluster" {
  for_each   = toset(["AmazonEKSClusterPolicy", "AmazonEKSComputePolicy", "AmazonEKSBlockStoragePolicy", "AmazonEKSLoadBalancingPolicy", "AmazonEKSNetworkingPolicy"])
  role       = aws_iam_role.cluster.name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "aws_iam_role" "node" {
  name = "orchard-node"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "ec2.amazonaws.com" }, Action = ["sts:AssumeRole"] }]
  })
}

resource "aws_iam_role_policy_attachment" "node" {
  for_each   = toset(["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"])
  role       = aws_iam_role.node.name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "aws_eks_cluster" "main" {
  name     = "orchard"
  role_arn = aws_iam_role.cluster.arn
  compute_config {
    enabled       = true
    node_pools    = ["general-purpose"]
    node_role_arn = aws_iam_role.node.arn
  }
  encryption_config {
    provider {
      key_arn = aws_kms_key.orchard.arn
    }
  }
}

resource "aws_iam_role" "meadow" {
  name = "meadow-cluster"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "eks.amazonaws.com" }, Action = ["sts:AssumeRole"] }]
  })
}

resource "aws_iam_role_policy" "meadow" {
  role = aws_iam_role.meadow.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = ["ec2:DescribeInstances", "ec2:DescribeNetworkInterfaces", "ec2:DescribeVpcs", "ec2:DescribeDhcpOptions", "ec2:DescribeAvailabilityZones"], Resource = "*" },
      { Effect = "Allow", Action = ["ec2:CreateTags"], Resource = "arn:aws:ec2:*:*:instance/*", Condition = { "ForAnyValue:StringEquals" = { "aws:TagKeys" = "kubernetes.io/cluster/meadow" } } },
      { Effect = "Allow", Action = ["kms:DescribeKey"], Resource = aws_kms_key.meadow.arn },
    ]
  })
}

resource "aws_eks_cluster" "meadow" {
  name     = "meadow"
  role_arn = aws_iam_role.meadow.arn
  encryption_config {
    provider {
      key_arn = aws_kms_key.meadow.arn
    }
  }
}

resource "aws_kms_key" "orchard" {}

resource "aws_kms_key" "meadow" {}
