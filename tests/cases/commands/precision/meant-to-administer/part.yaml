Resources:
  QuicksightAdmin:
    Type: AWS::IAM::Role
    Properties:
      RoleName: quicksight-admin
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
