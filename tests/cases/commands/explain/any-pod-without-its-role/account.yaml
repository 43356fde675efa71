apiVersion: v1
kind: ServiceAccount
metadata:
  name: reports
  namespace: jobs
