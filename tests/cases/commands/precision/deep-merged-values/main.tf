data "utils_deep_merge_yaml" "values" {
  input = [
    yamlencode({ controller = { serviceAccount = { name = "first", annotations = { "eks.amazonaws.com/role-arn" = "arn:aws:iam::111122223333:role/ebs" } } } }),
    "controller: {serviceAccount: {name: ebs}}",
  ]
}

resource "helm_release" "ebs" {
  chart     = "aws-ebs-csi-driver"
  namespace = "kube-system"
  values    = [data.utils_deep_merge_yaml.values.output]
}

resource "aws_iam_policy" "ebs" {
  count  = 2
  name   = "ebs"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ec2:DescribeVolumes", Resource = "*" }] })
}

resource "aws_iam_role_policy_attachment" "ebs" {
  role       = "ebs"
  policy_arn = aws_iam_policy.ebs[0].arn
}
