provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["999988887777"]
}
resource "aws_organizations_policy" "no_functions" {
  name    = "no-functions"
  content = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Deny", Action = "lambda:CreateFunction", Resource = "*" }] })
}
resource "aws_organizations_policy_attachment" "team" {
  policy_id = aws_organizations_policy.no_functions.id
  target_id = "111122223333"
}
