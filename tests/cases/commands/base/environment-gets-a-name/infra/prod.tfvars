name = "prod-node"
