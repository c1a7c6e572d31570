apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: throng, app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: throng, app.kubernetes.io/component: gateway}
    spec:
      # The drain, 7 s to send clients elsewhere, and a margin.
      terminationGracePeriodSeconds: 25
      containers:
        - name: throng
          args: [gateway]
          env:
            - {name: THRONG_PERSISTENCE, value: "persistence:7720"}
            # Time for the load balancer to stop sending new players here.
            - {name: THRONG_DRAIN_MS, value: "10000"}
            - {name: THRONG_TLS_CERT, value: /etc/throng/tls/tls.crt}
            - {name: THRONG_TLS_KEY, value: /etc/throng/tls/tls.key}
            - {name: THRONG_PUBLIC_EXPORT, value: "false"}
            # A gateway needs this secret, an identity provider, or both. See docs/accounts.md.
            - name: THRONG_TOKEN_SECRET
              valueFrom:
                secretKeyRef: {name: throng, key: token-secret, optional: true}
            - {name: THRONG_TOKEN_JWKS, value: ""}
            - {name: THRONG_TOKEN_ISSUER, value: ""}
            - {name: THRONG_TOKEN_AUDIENCE, value: ""}
            - {name: THRONG_TOKEN_GM_CLAIM, value: ""}
            - name: THRONG_PARCEL_SECRET
              valueFrom:
                secretKeyRef: {name: throng, key: parcel-secret, optional: true}
          ports:
            - {name: players, containerPort: 7700}
            - {name: admin, containerPort: 7701}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "4", memory: 2Gi}
          volumeMounts:
            - {name: tls, mountPath: /etc/throng/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: throng-tls, defaultMode: 0440}
---
# Players' TCP connections pass through untouched, and TLS ends in the gateway.
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  type: LoadBalancer
  selector: {app.kubernetes.io/name: throng, app.kubernetes.io/component: gateway}
  ports:
    - {name: players, port: 443, targetPort: players}
---
# For a web shop. It has no TLS, and so stays inside the cluster.
apiVersion: v1
kind: Service
metadata:
  name: gateway-admin
spec:
  selector: {app.kubernetes.io/name: throng, app.kubernetes.io/component: gateway}
  ports:
    - {name: admin, port: 7701, targetPort: admin}
