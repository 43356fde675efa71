Short:
  inlinePolicy: !Join ["", ['{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObjct","Resource":"arn:aws:s3:::', !Ref Bucket, '/*"}]}']]
Long:
  inlinePolicy:
    Fn::Join:
      - ""
      - - '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sqs:SendMesage","Resource":"'
        - Ref: Queue
        - '"}]}'
