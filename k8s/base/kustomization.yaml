# The three services. They read these Secrets, which are never kept here (see docs/operations.md):
#   throng            cluster-secret, metrics-secret, token-secret, and for a web shop parcel-secret
#   throng-tls        tls.crt, tls.key
#   throng-databases  database-url, redis-url
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - gateway.yaml
  - zone.yaml
  - persistence.yaml
  - autoscalers.yaml
  - disruption-budgets.yaml
  - network-policies.yaml
patches:
  - path: every-service.yaml
    target: {kind: Deployment}
labels:
  - pairs: {app.kubernetes.io/name: throng}
    includeTemplates: true
configMapGenerator:
  # Settings for all three services. Its name ends in a hash, so a change rolls the pods.
  - name: throng-settings
    literals:
      # A world file in the image. Without one, the game's own world runs.
      - THRONG_WORLD=
      - THRONG_LOG_FORMAT=json
      - OTEL_TRACES_SAMPLER=parentbased_traceidratio
      - OTEL_TRACES_SAMPLER_ARG=0.01
images:
  - {name: throng, newTag: 0.2.0}
