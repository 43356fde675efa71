Resources:
  Reports:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{ Effect: Allow, Action: [sts:AssumeRole, sts:TagSession], Principal: { Service: pods.eks.amazonaws.com } }]
      ManagedPolicyArns: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess]
  Association:
    Type: AWS::EKS::PodIdentityAssociation
    Properties: { ClusterName: prod, Namespace: finance, ServiceAccount: reports, RoleArn: !GetAtt Reports.Arn }
  Accountant:
    Type: AWS::IAM::User
    Properties: { UserName: accountant }
  Entry:
    Type: AWS::EKS::AccessEntry
    Properties:
      ClusterName: prod
      PrincipalArn: !GetAtt Accountant.Arn
      AccessPolicies:
        - PolicyArn: arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy
          AccessScope: { Type: namespace, Namespaces: [finance] }
