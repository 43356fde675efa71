# it’s mine


Version: "2012-10-17"
Statement:
  - Effect: Allow
    Action: s3:GetObjcet
    Resource: "arn:aws:s3:::b/x"
