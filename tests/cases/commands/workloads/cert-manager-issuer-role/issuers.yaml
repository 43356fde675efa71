apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: public}
spec:
  acme:
    solvers:
      - dns01:
          route53: {hostedZoneID: Z1, role: "arn:aws:iam::111122223333:role/cert-manager-zones"}
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: web}
spec:
  acme:
    solvers:
      - http01: {ingress: {class: nginx}}
