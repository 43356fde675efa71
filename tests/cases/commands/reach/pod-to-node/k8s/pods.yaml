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
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
  namespace: shop
spec:
  template:
    spec:
      serviceAccountName: agent
      hostNetwork: true
      containers:
        - { name: main, image: example/agent }
