# Merged into each of the three Deployments.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    spec:
      # A Service's name becomes variables in every pod, and one called "throng-..." would set THRONG_*.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: throng}
          matchLabelKeys: [app.kubernetes.io/component]
      containers:
        - name: throng
          image: throng
          envFrom:
            - configMapRef: {name: throng-settings}
          env:
            - name: THRONG_CLUSTER_SECRET
              valueFrom:
                secretKeyRef: {name: throng, key: cluster-secret}
            - name: THRONG_METRICS_SECRET
              valueFrom:
                secretKeyRef: {name: throng, key: metrics-secret}
          # Two minutes to load the world's levels and bake their navmeshes.
          startupProbe:
            httpGet: {path: /livez, port: admin}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /livez, port: admin}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 3
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 3
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
