variable "queues" {
  type    = any
  default = {}
}

locals {
  sender = {
    action = "sqs:SendMesage"
    queue  = var.queues["jobs"]
  }
}

resource "aws_iam_policy" "send" {
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = local.sender.action, Resource = local.sender.queue }]
  })
}
