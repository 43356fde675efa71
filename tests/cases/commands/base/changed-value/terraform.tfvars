action = "s3:ListAllMyBuckets"
