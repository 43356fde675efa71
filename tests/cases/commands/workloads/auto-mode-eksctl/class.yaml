apiVersion: eks.amazonaws.com/v1
kind: NodeClass
metadata: {name: tagged}
spec:
  tags: {team: fruit}
