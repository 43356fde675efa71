resource "helm_release" "cert_manager" {
  name      = "cert-manager"
  chart     = "cert-manager"
  namespace = "cert-manager"
}
