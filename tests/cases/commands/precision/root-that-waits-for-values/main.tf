variable "region" {}

variable "documents" {
  type    = list(string)
  default = []
}

provider "aws" {
  region = var.region
}

module "policy" {
  source    = "./policy"
  documents = var.documents
}
