# Throng on a PostgreSQL and a Redis that run elsewhere. The Secret throng-databases holds their URLs:
#   database-url  postgres://USER:PASSWORD@HOST/NAME?sslmode=verify-full
#   redis-url     rediss://:PASSWORD@HOST:PORT
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: throng
resources:
  - ../../base
patches:
  - path: database-ca.yaml
configMapGenerator:
  - name: throng-settings
    behavior: merge
    literals:
      # Your collector. An absent one does no harm.
      - OTEL_EXPORTER_OTLP_ENDPOINT=http://jaeger-collector.monitoring:4317
