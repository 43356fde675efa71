apiVersion: v1
kind: PersistentVolume
metadata: {name: models}
spec:
  accessModes: [ReadOnlyMany]
  mountOptions: ["prefix models/"]
  csi:
    driver: s3.csi.aws.com
    volumeAttributes: {bucketName: orchard}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: scratch}
spec:
  accessModes: [ReadWriteMany]
  mountOptions: ["allow-delete", "prefix=scratch/"]
  csi:
    driver: s3.csi.aws.com
    volumeAttributes: {bucketName: orchard}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: private}
spec:
  accessModes: [ReadWriteMany]
  mountOptions: []
  csi:
    driver: s3.csi.aws.com
    volumeAttributes: {bucketName: other, authenticationSource: pod}
