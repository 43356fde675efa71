Resources:
  Search:
    Type: AWS::OpenSearchService::Domain
    Properties:
      VPCOptions: {SubnetIds: [subnet-0123456789abcdef0]}
      AccessPolicies:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {AWS: "*"}, Action: "es:ESHttp*", Resource: "arn:aws:es:us-east-1:111122223333:domain/demo/*"}]
