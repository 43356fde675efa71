provider "aws" {
  region              = "eu-west-1"
  allowed_account_ids = ["111122223333"]
}
resource "aws_iam_user" "guest" {
  name = "guest"
}
resource "aws_iam_user" "reader" {
  name = "reader"
}
resource "aws_iam_user_policy" "reader" {
  user   = aws_iam_user.reader.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::payroll/*" }] })
}
resource "aws_iam_user" "barred" {
  name = "barred"
}
resource "aws_iam_user_policy" "barred" {
  user   = aws_iam_user.barred.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::payroll/*" }] })
}
resource "aws_iam_user" "writer" {
  name = "writer"
}
resource "aws_iam_user_policy" "writer" {
  user   = aws_iam_user.writer.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:PutObject", Resource = "arn:aws:s3:::payroll/inbox/*" }] })
}
resource "aws_iam_user" "other" {
  name = "other"
}
resource "aws_iam_user_policy" "other" {
  user   = aws_iam_user.other.name
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "*", Resource = "arn:aws:s3:::logs/*" }] })
}
resource "aws_s3_bucket_policy" "payroll" {
  bucket = "payroll"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Principal = { AWS = [aws_iam_user.guest.arn, "arn:aws:iam::444455556666:role/auditor"] }, Action = "s3:GetObject", Resource = "arn:aws:s3:::payroll/*" }, { Effect = "Deny", Principal = { AWS = aws_iam_user.barred.arn }, Action = "s3:*", Resource = "arn:aws:s3:::payroll/*" }] })
}
