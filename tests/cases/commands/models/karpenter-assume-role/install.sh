helm upgrade --install karpenter oci://public.ecr.aws/karpenter/karpenter --version 0.37.0 --namespace kube-system \
  --set settings.clusterName=demo \
  --set settings.assumeRoleARN=arn:aws:iam::111122223333:role/launcher \
  --set 'serviceAccount.annotations.eks\.amazonaws\.com/role-arn=arn:aws:iam::111122223333:role/pod'
