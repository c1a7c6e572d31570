# Providers often sign their servers with an authority of their own. Certificates in the optional
# ConfigMap throng-database-ca are trusted beside the image's.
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
            - {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/throng/database-ca"}
          volumeMounts:
            - {name: database-ca, mountPath: /etc/throng/database-ca, readOnly: true}
      volumes:
        - name: database-ca
          configMap: {name: throng-database-ca, optional: true}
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
            - {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/throng/database-ca"}
          volumeMounts:
            - {name: database-ca, mountPath: /etc/throng/database-ca, readOnly: true}
      containers:
        - name: throng
          env:
            - {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/etc/throng/database-ca"}
          volumeMounts:
            - {name: database-ca, mountPath: /etc/throng/database-ca, readOnly: true}
      volumes:
        - name: database-ca
          configMap: {name: throng-database-ca, optional: true}
