apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: classes
rules:
  - apiGroups: ["karpenter.k8s.aws"]
    resources: [ec2nodeclasses]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: argo
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: classes }
subjects:
  - { kind: ServiceAccount, namespace: argo, name: sync }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: readers
rules:
  - apiGroups: ["karpenter.k8s.aws"]
    resources: [ec2nodeclasses]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: board
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: readers }
subjects:
  - { kind: ServiceAccount, namespace: ops, name: board }
