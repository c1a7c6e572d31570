# Throng with one Redis, one PostgreSQL and one Jaeger of its own.
# Here the Secret throng-databases holds postgres-password and redis-password. They go into URLs: use letters and digits.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: throng
resources:
  - ../../base
  - postgres.yaml
  - redis.yaml
  - jaeger.yaml
patches:
  - path: urls.yaml
configMapGenerator:
  - name: throng-settings
    behavior: merge
    literals:
      - OTEL_EXPORTER_OTLP_ENDPOINT=http://jaeger:4317
