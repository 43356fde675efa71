resource "aws_iam_role" "logs" {
  name                = "fluent-bit"
  managed_policy_arns = ["arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy"]
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = "arn:aws:iam::111122223333:oidc-provider/oidc.eks.eu-west-1.amazonaws.com/id/ABC" }
      Condition = { StringEquals = { "oidc.eks.eu-west-1.amazonaws.com/id/ABC:sub" = "system:serviceaccount:logging:shipper" } }
    }]
  })
}

resource "helm_release" "a_shipper" {
  name      = "shipper"
  namespace = "logging"
  chart     = "aws-for-fluent-bit"
  values = [yamlencode({
    serviceAccount = { name = "shipper", annotations = { "eks.amazonaws.com/role-arn" = aws_iam_role.logs.arn } }
  })]
}

resource "helm_release" "events" {
  name      = "events"
  namespace = "monitoring"
  chart     = "fluent-bit"
  values    = [yamlencode({ serviceAccount = { name = "events" } })]
}
