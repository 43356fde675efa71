Resources:
  Worker:
    Type: AWS::IAM::Role
    Properties:
      RoleName: worker
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {"Effect": "Allow", "Action": "lambda:UpdateFunctionCode", "Resource": "*"}
              - {"Effect": "Allow", "Action": "iam:AttachRolePolicy", "Resource": "*"}
