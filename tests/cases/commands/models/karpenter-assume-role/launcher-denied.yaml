Resources:
  Pod:
    Type: AWS::IAM::Role
    Properties:
      RoleName: pod
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Federated: "arn:aws:iam::111122223333:oidc-provider/oidc.eks.us-east-1.amazonaws.com/id/ABC"}
            Action: sts:AssumeRoleWithWebIdentity
            Condition:
              StringEquals: {"oidc.eks.us-east-1.amazonaws.com/id/ABC:sub": "system:serviceaccount:kube-system:karpenter"}
      Policies:
        - PolicyName: assume
          PolicyDocument:
            Version: "2012-10-17"
            Statement: [{Effect: Allow, Action: "sts:AssumeRole", Resource: "arn:aws:iam::111122223333:role/launcher"}]
  Launcher:
    Type: AWS::IAM::Role
    Properties:
      RoleName: launcher
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {AWS: !GetAtt Pod.Arn}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: launch
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["ec2:*", "eks:*", "iam:*", "pricing:*", "sqs:*", "ssm:*"], Resource: "*"}
              - {Effect: Deny, Action: "ec2:TerminateInstances", Resource: "*"}
