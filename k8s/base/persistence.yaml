apiVersion: apps/v1
kind: Deployment
metadata:
  name: persistence
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: throng, app.kubernetes.io/component: persistence}
  template:
    metadata:
      labels: {app.kubernetes.io/name: throng, app.kubernetes.io/component: persistence}
    spec:
      # The drain, 7 s for the last batch, and a margin.
      terminationGracePeriodSeconds: 50
      # The service would migrate by itself, but a long migration would fail its startup probe.
      initContainers:
        - name: migrate
          image: throng
          args: [migrate]
          env:
            - name: THRONG_DATABASE
              valueFrom:
                secretKeyRef: {name: throng-databases, key: database-url}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: "1", memory: 256Mi}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
      containers:
        - name: throng
          args: [persistence]
          env:
            # Callers find replicas by DNS, and a cluster's DNS may cache an answer for 30 s.
            - {name: THRONG_DRAIN_MS, value: "35000"}
            - name: THRONG_DATABASE
              valueFrom:
                secretKeyRef: {name: throng-databases, key: database-url}
            - name: THRONG_REDIS
              valueFrom:
                secretKeyRef: {name: throng-databases, key: redis-url}
          ports:
            - {name: grpc, containerPort: 7720}
            - {name: admin, containerPort: 7721}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: "2", memory: 1Gi}
---
# Headless, so that callers see every replica. A cluster IP would pin each caller's one connection to one pod.
apiVersion: v1
kind: Service
metadata:
  name: persistence
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: throng, app.kubernetes.io/component: persistence}
  ports:
    - {name: grpc, port: 7720, targetPort: grpc}
