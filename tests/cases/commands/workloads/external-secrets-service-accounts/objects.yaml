apiVersion: v1
kind: ServiceAccount
metadata:
  name: reader
  namespace: shop
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/team-shop"}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: own, namespace: shop}
spec:
  provider:
    aws: {service: SecretsManager, region: eu-west-1, auth: {jwt: {serviceAccountRef: {name: reader}}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: db, namespace: shop}
spec:
  secretStoreRef: {kind: SecretStore, name: own}
  data: [{secretKey: value, remoteRef: {key: shop/db}}]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: reader
  namespace: mail
  annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/team-mail"}
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: own, namespace: mail}
spec:
  provider:
    aws: {service: SecretsManager, region: eu-west-1, auth: {jwt: {serviceAccountRef: {name: reader}}}}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: smtp, namespace: mail}
spec:
  secretStoreRef: {kind: SecretStore, name: own}
  data: [{secretKey: value, remoteRef: {key: mail/smtp}}]
