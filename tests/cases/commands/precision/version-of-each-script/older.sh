#!/bin/sh
kubectl apply -f - <<YAML
apiVersion: karpenter.sh/v1alpha5
kind: Provisioner
metadata: {name: default}
YAML
