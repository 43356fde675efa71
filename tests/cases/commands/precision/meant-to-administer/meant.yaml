Resources:
  PlatformAdmin:
    Type: AWS::IAM::Role
    Properties:
      RoleName: platform-admin
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "arn:aws:iam::111122223333:root"}}]
      ManagedPolicyArns:
        - arn:aws:iam::aws:policy/AdministratorAccess
  GithubActions:
    Type: AWS::IAM::Role
    Properties:
      RoleName: github-actions
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "arn:aws:iam::111122223333:root"}}]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {"Effect": "Allow", "Action": "iam:AttachRolePolicy", "Resource": "*"}
              - {"Effect": "Allow", "Action": "iam:PassRole", "Resource": "*"}
  Stacks:
    Type: AWS::IAM::Role
    Properties:
      RoleName: stacks
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "cloudformation.amazonaws.com"}}]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {"Effect": "Allow", "Action": "iam:AttachRolePolicy", "Resource": "*"}
              - {"Effect": "Allow", "Action": "iam:PassRole", "Resource": "*"}
