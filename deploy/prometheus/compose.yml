# For compose.yaml. The alerts and the dashboard need the job "throng" and the label "component".
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: throng
    authorization:
      credentials_file: /run/secrets/metrics-secret
    static_configs:
      - {targets: ["gateway:7701"], labels: {component: gateway}}
      - {targets: ["zone:7711"], labels: {component: zone}}
      - {targets: ["persistence:7721"], labels: {component: persistence}}
