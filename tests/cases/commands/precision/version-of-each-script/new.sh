#!/bin/sh
cat <<POLICY > karpenter-policy.json
{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Resource": "*", "Action": [
  "ec2:CreateFleet", "ec2:RunInstances", "ec2:CreateLaunchTemplate", "ec2:DescribeSpotPriceHistory", "pricing:GetProducts"]}]}
POLICY
cat <<POLICY > karpenter-extra.json
{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "eks:DescribeCluster", "Resource": "*"}]}
POLICY
helm upgrade --install karpenter oci://public.ecr.aws/karpenter/karpenter --version 1.6.2
