Resources:
  Launch:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: servicecatalog.amazonaws.com}}]
      ManagedPolicyArns: ["arn:aws:iam::aws:policy/AdministratorAccess"]
  IAMAdminGroup:
    Type: AWS::IAM::Group
    Properties:
      ManagedPolicyArns: ["arn:aws:iam::aws:policy/AdministratorAccess"]
