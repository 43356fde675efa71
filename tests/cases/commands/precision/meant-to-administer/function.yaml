Resources:
  AdminApi:
    Type: AWS::IAM::Role
    Properties:
      RoleName: admin-api
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}]
      ManagedPolicyArns:
        - arn:aws:iam::aws:policy/AdministratorAccess
