Resources:
  Batch:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: batch.amazonaws.com}}]
      ManagedPolicyArns: ["arn:aws:iam::aws:policy/service-role/AWSBatchServiceRole"]
  Key:
    Type: AWS::KMS::Key
    Properties:
      KeyPolicy:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: logs.amazonaws.com}
            Action: ["kms:Decrypt", "kms:Describe*"]
            Resource: "*"
            Condition:
              ArnLike: {"kms:EncryptionContext:aws:logs:arn": "arn:aws:logs:*:111122223333:*"}
