# Nothing reaches a Throng pod but what is listed here. Outgoing calls are open, since a game's rules may make their own.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: admin-from-monitoring
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: throng}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - port: admin
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: throng, app.kubernetes.io/component: gateway}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: players
    - from:
        - namespaceSelector:
            matchLabels: {throng-web-shop: "true"}
      ports:
        - port: admin
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: zone
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: throng, app.kubernetes.io/component: zone}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: throng}
      ports:
        - port: grpc
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: persistence
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: throng, app.kubernetes.io/component: persistence}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: throng}
      ports:
        - port: grpc
