helm install lbc eks/aws-load-balancer-controller --version 1.8.1 -n kube-system --set clusterName=demo
