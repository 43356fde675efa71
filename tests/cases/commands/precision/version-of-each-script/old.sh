#!/bin/sh
helm upgrade --install karpenter oci://public.ecr.aws/karpenter/karpenter --version 0.37.0
