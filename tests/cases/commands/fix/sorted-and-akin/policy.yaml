Version: "2012-10-17"
Statement:
  - Sid: Launch
    Effect: Allow
    Action:
      - ec2:DeleteRoute
    Resource: "*"
  - Sid: Read
    Effect: Allow
    Action:
      - ec2:DescribeImages
      - ec2:DescribeSubnets
    Resource: "*"
