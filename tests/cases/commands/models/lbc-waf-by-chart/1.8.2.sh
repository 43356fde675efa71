helm install lbc eks/aws-load-balancer-controller --version 1.8.2 -n kube-system --set clusterName=demo
