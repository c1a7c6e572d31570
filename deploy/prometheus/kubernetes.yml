# For a Prometheus in the namespace "monitoring" that may list and watch pods in the namespace "throng".
# The alerts and the dashboard need the job "throng" and the label "component".
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: throng
    authorization:
      credentials_file: /run/secrets/metrics-secret
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [throng]}
        selectors:
          - {role: pod, label: app.kubernetes.io/name=throng, field: status.phase=Running}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: admin, action: keep}
      - {source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_component], target_label: component}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
