apiVersion: 1
providers:
  - name: throng
    type: file
    options: {path: /etc/grafana/dashboards}
