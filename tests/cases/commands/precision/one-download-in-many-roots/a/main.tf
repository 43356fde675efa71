data "http" "balancer" {
  url = "https://example.com/balancer.json"
}

resource "aws_iam_policy" "balancer" {
  policy = data.http.balancer.response_body
}
