# Makes the services' URLs from the passwords.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: zone
spec:
  template:
    spec:
      containers:
        - name: throng
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: throng-databases, key: redis-password}
            - {name: THRONG_REDIS, value: "redis://:$(REDIS_PASSWORD)@redis:6379", valueFrom: null}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: persistence
spec:
  template:
    spec:
      initContainers:
        - name: migrate
          env:
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: throng-databases, key: postgres-password}
            - {name: THRONG_DATABASE, value: "postgres://throng:$(POSTGRES_PASSWORD)@postgres/throng", valueFrom: null}
      containers:
        - name: throng
          env:
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: throng-databases, key: postgres-password}
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: throng-databases, key: redis-password}
            - {name: THRONG_DATABASE, value: "postgres://throng:$(POSTGRES_PASSWORD)@postgres/throng", valueFrom: null}
            - {name: THRONG_REDIS, value: "redis://:$(REDIS_PASSWORD)@redis:6379", valueFrom: null}
