module "karpenter" {
  source = "terraform-aws-modules/eks/aws//modules/karpenter"
}
