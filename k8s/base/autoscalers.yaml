# These own the replica counts, so the Deployments state none. They need a metrics server to go above the minimum.
# Removing a gateway makes its players reconnect, so it is done slowly.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 500m}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 1800
      policies:
        - {type: Pods, value: 1, periodSeconds: 120}
---
# The sample world has four zones. Replicas beyond that number get only copies of instanced zones, and shards.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: zone
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: zone}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 500m}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - {type: Pods, value: 1, periodSeconds: 120}
---
# Each replica opens up to 16 connections to PostgreSQL.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: persistence
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: persistence}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 500m}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 300
      policies:
        - {type: Pods, value: 1, periodSeconds: 120}
