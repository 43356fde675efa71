apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: ebs.csi.eks.amazonaws.com
parameters: {tagSpecification_1: team=fruit}
---
apiVersion: eks.amazonaws.com/v1
kind: IngressClassParams
metadata: {name: public}
spec:
  tags: [{key: team, value: fruit}]
---
apiVersion: v1
kind: Service
metadata:
  name: shop
  annotations:
    service.beta.kubernetes.io/aws-load-balancer-additional-resource-tags: team=fruit,tier=web
spec: {type: LoadBalancer}
