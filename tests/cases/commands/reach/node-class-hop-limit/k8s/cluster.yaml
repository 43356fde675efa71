apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: open
spec:
  role: open
  metadataOptions:
    httpPutResponseHopLimit: 2
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: closed
spec:
  role: closed
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  template:
    spec:
      serviceAccountName: web
      containers:
        - { name: main, image: example/web }
