apiVersion: v1
kind: ConfigMap
metadata:
  name: aws-auth
  namespace: kube-system
data:
  mapUsers: |
    - userarn: arn:aws:iam::111122223333:user/founder
      groups: [system:masters]
    - userarn: arn:aws:iam::111122223333:user/intern
      groups: [viewers]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: viewers
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view }
subjects:
  - { kind: Group, name: viewers }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: mapper
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [patch]
    resourceNames: [aws-auth]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: mapper
  namespace: kube-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: mapper }
subjects:
  - { kind: ServiceAccount, namespace: ops, name: mapper }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: dns
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [patch]
    resourceNames: [coredns]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: dns
  namespace: kube-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: dns }
subjects:
  - { kind: ServiceAccount, namespace: ops, name: dns }
