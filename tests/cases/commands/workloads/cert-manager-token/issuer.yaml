apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: public, namespace: shop}
spec:
  acme:
    solvers:
      - dns01:
          route53:
            role: arn:aws:iam::111122223333:role/zones
            auth:
              kubernetes:
                serviceAccountRef: {name: dns}
