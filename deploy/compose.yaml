# The whole stack on one machine. It needs deploy/.env and deploy/tls, which docs/operations.md shows how to make.
# Only the player port is open to other machines.
name: throng

x-throng: &throng
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args: {BINARY: "${BINARY:-throng}", FILES: "${FILES:-}"}
  pull_policy: build
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Longer than a zone's stop deadline.
  stop_grace_period: 30s

x-settings: &settings
  THRONG_CLUSTER_SECRET: ${CLUSTER_SECRET:?set it in deploy/.env}
  THRONG_METRICS_SECRET: ${METRICS_SECRET:?set it in deploy/.env}
  THRONG_WORLD: ${WORLD:-}
  THRONG_LOG_FORMAT: json
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4317
  OTEL_TRACES_SAMPLER: parentbased_traceidratio
  OTEL_TRACES_SAMPLER_ARG: ${TRACE_RATIO:-0.01}

services:
  gateway:
    <<: *throng
    command: [gateway]
    # Further settings, such as THRONG_PARCEL_SECRET for a web shop, or an identity provider's.
    env_file: [{path: gateway.env, required: false}]
    environment:
      <<: *settings
      THRONG_PERSISTENCE: persistence:7720
      THRONG_TOKEN_SECRET: ${TOKEN_SECRET:?set it in deploy/.env}
      THRONG_PUBLIC_EXPORT: "false"
      THRONG_TLS_CERT: /etc/throng/tls/tls.crt
      THRONG_TLS_KEY: /etc/throng/tls/tls.key
    volumes:
      - {type: bind, source: ./tls, target: /etc/throng/tls, read_only: true, bind: {create_host_path: false}}
    ports: ["7700:7700", "127.0.0.1:7701:7701"]
    ulimits: {nofile: 65536}
    depends_on: [persistence]

  # Do not scale this service: each replica needs a name of its own to advertise.
  zone:
    <<: *throng
    command: [zone]
    environment:
      <<: *settings
      THRONG_ADVERTISE: zone:7710
      THRONG_PERSISTENCE: persistence:7720
      THRONG_REDIS: &redis redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis:6379
    # So that it stops, and saves, while persistence still runs.
    depends_on: [persistence]

  persistence:
    <<: *throng
    command: [persistence]
    environment:
      <<: *settings
      THRONG_DATABASE: postgres://throng:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/throng
      THRONG_REDIS: *redis
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: throng
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=throng]
      interval: 2s
      retries: 30

  redis:
    image: redis:7.4
    restart: unless-stopped
    command:
      - --requirepass
      - ${REDIS_PASSWORD:?set it in deploy/.env}
      - --appendonly
      - "yes"
      - --maxmemory
      - 512mb
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in deploy/.env}
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      retries: 30

  jaeger:
    image: jaegertracing/jaeger:2.19.0
    restart: unless-stopped
    environment:
      JAEGER_LISTEN_HOST: 0.0.0.0
    mem_limit: 2g
    ports: ["127.0.0.1:16686:16686"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command: [--config.file=/etc/prometheus/compose.yml, --storage.tsdb.path=/prometheus]
    secrets: [metrics-secret]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/throng.yml:ro
      - ./grafana/provider.yml:/etc/grafana/provisioning/dashboards/throng.yml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/throng.json:ro
    ports: ["127.0.0.1:3000:3000"]

secrets:
  metrics-secret: {environment: METRICS_SECRET}

volumes:
  postgres:
  redis:
  prometheus:
