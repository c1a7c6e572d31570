# No Service: gateways find each replica's address in the directory.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: zone
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: throng, app.kubernetes.io/component: zone}
  template:
    metadata:
      labels: {app.kubernetes.io/name: throng, app.kubernetes.io/component: zone}
    spec:
      # The stop deadline and a margin.
      terminationGracePeriodSeconds: 30
      containers:
        - name: throng
          args: [zone]
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - {name: THRONG_ADVERTISE, value: "$(POD_IP):7710"}
            - {name: THRONG_PERSISTENCE, value: "persistence:7720"}
            - {name: THRONG_STOP_DEADLINE_MS, value: "20000"}
            - name: THRONG_REDIS
              valueFrom:
                secretKeyRef: {name: throng-databases, key: redis-url}
          ports:
            - {name: grpc, containerPort: 7710}
            - {name: admin, containerPort: 7711}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            # A throttled zone misses ticks, so the limit is far above the request.
            limits: {cpu: "4", memory: 2Gi}
