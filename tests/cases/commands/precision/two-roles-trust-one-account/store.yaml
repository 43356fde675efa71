apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: store, namespace: apps}
spec:
  provider:
    aws:
      service: SecretsManager
      region: eu-west-1
      auth:
        jwt:
          serviceAccountRef: {name: store}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: password, namespace: apps}
spec:
  secretStoreRef: {name: store, kind: SecretStore}
  data:
    - {secretKey: password, remoteRef: {key: password}}
