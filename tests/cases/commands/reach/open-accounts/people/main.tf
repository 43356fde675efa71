resource "aws_iam_user" "developer" {
  name = "developer"
}
resource "aws_iam_user_policy" "developer" {
  user   = aws_iam_user.developer.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Resource = "*" }] })
}
module "teams" {
  source = "acme/iam/aws"
}
