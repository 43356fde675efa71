apiVersion: v1
kind: ServiceAccount
metadata:
  name: hopeful
  namespace: shop
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/reports
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nightly
  namespace: jobs
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hourly
  namespace: cron
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/typo
