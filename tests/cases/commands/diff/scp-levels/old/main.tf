resource "aws_organizations_organizational_unit" "prod" {
  name      = "prod"
  parent_id = "r-abcd"
}
resource "aws_organizations_account" "shop" {
  name      = "shop"
  parent_id = aws_organizations_organizational_unit.prod.id
}
resource "aws_organizations_policy" "trail" {
  name = "trail"
  content = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Deny", Action = "cloudtrail:StopLogging", Resource = "*" }]
  })
}
resource "aws_organizations_policy_attachment" "trail" {
  policy_id = aws_organizations_policy.trail.id
  target_id = aws_organizations_organizational_unit.prod.id
}
