Resources:
  Report:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: report
      Policies:
        - Statement: [{ Effect: Allow, Action: "kms:Sign", Resource: "*" }]
  Releaser:
    Type: AWS::IAM::User
    Properties:
      UserName: releaser
      Policies:
        - PolicyName: release
          PolicyDocument:
            Statement: [{ Effect: Allow, Action: "lambda:UpdateFunctionCode", Resource: "arn:aws:lambda:*:*:function:report" }]
