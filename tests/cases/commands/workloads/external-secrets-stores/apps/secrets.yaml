apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: db, namespace: shop}
spec:
  secretStoreRef: {kind: ClusterSecretStore, name: secrets}
  data: [{secretKey: value, remoteRef: {key: db}}]
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: mail, namespace: shop}
spec:
  secretStoreRef: {kind: ClusterSecretStore, name: secrets}
  data: [{secretKey: value, remoteRef: {key: mail}}]
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: url, namespace: shop}
spec:
  secretStoreRef: {kind: ClusterSecretStore, name: parameters}
  data: [{secretKey: value, remoteRef: {key: url}}]
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: all, namespace: shop}
spec:
  secretStoreRef: {kind: ClusterSecretStore, name: secrets}
  dataFrom: [{find: {path: shop, name: {regexp: ".*"}}}]
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: from-vault, namespace: shop}
spec:
  secretStoreRef: {kind: ClusterSecretStore, name: vault}
  data: [{secretKey: value, remoteRef: {key: other}}]
