apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: demo, region: us-east-1}
iam:
  withOIDC: true
  serviceAccounts:
    - {metadata: {name: dns, namespace: apps}, wellKnownPolicies: {externalDNS: true}}
    - {metadata: {name: certificates, namespace: apps}, wellKnownPolicies: {certManager: true}}
