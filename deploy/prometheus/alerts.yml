# Each alert has a section in docs/operations.md, and a case in alerts-test.yml.
# The thresholds suit the default tick of 50 ms and the default of 10,000 connections.
groups:
  - name: throng
    rules:
      - record: component:throng_replicas:sum
        expr: sum by (component) (up{job="throng"}) > 0

      - alert: ThrongServiceDown
        expr: |
          absent(component:throng_replicas:sum{component="gateway"})
          or absent(component:throng_replicas:sum{component="zone"})
          or absent(component:throng_replicas:sum{component="persistence"})
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "No {{ $labels.component }} replica answers."}

      - alert: ThrongReplicaDown
        expr: up{job="throng"} == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} does not answer."}

      # Any part but the two of the next alert, so that a new one is not missed.
      - alert: ThrongPartFailing
        expr: sum by (part) (throng_failing{part!~"persistence|gateways"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Replicas report a problem with the part {{ $labels.part }}."}

      - alert: ThrongReplicaUnreachable
        expr: sum by (part) (throng_failing{part=~"persistence|gateways"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The cluster works around a replica that it cannot reach ({{ $labels.part }})."}

      - alert: ThrongZoneReplicaLost
        expr: |
          sum(increase(throng_dead_replicas_total[10m])) > 0
          or sum(increase(throng_expired_replicas_total[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: "A zone replica died or went silent, and lost its zones."}

      # A zone that ticked in the last hour and now ticks nowhere. An instanced one may just have no copy.
      - alert: ThrongZoneStopped
        expr: |
          sum by (zone) (rate(throng_tick_seconds_count[1h])) > 0
          unless sum by (zone) (rate(throng_tick_seconds_count[1m])) > 0
          unless sum by (zone) (max_over_time(throng_zone_copies[1h]))
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.zone }} runs nowhere."}

      # A game has 16 shards or, without keyed records, none.
      - alert: ThrongShardsStopped
        expr: 16 - sum(throng_shards) > 0 and sum(max_over_time(throng_shards[1d])) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $value }} of the 16 shards of keyed records run nowhere."}

      - alert: ThrongZonePanicked
        expr: sum(increase(throng_zone_panics_total[10m])) > 0
        labels: {severity: critical}
        annotations: {summary: "A zone panicked and restarted from its saves."}

      # A new replica loads its zones before its first scrape, so its counter may never be seen to rise.
      - alert: ThrongRecordsUnreadable
        expr: |
          sum(increase(throng_unreadable_records_total[10m])) > 0
          or sum(throng_unreadable_records_total unless throng_unreadable_records_total offset 10m) > 0
        labels: {severity: warning}
        annotations: {summary: "The game could not load a record, which was left out."}

      - alert: ThrongTicksSlow
        expr: histogram_quantile(0.99, sum by (zone, le) (rate(throng_tick_seconds_bucket[5m]))) > 0.025
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Ticks of {{ $labels.zone }} take over half their budget."}

      - alert: ThrongLoginsQueued
        expr: sum by (zone) (throng_zone_queued_logins) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.zone }} is full, and logins keep waiting for it."}

      - alert: ThrongGatewayOverloaded
        expr: max by (instance) (throng_ticks_per_write) > 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} sends several ticks in each write."}

      - alert: ThrongGatewayNearlyFull
        expr: throng_connections > 8000
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} is near its limit of connections."}

      - alert: ThrongConnectionFlood
        expr: |
          sum by (instance) (rate(throng_goodbyes_total{name="TOO_MANY_CONNECTIONS"}[1m])) > 1
          or sum by (instance) (rate(throng_closed_sockets_total{reason=~"evicted|over_limit"}[1m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} keeps turning connections away."}

      - alert: ThrongStorageFailing
        expr: sum(rate(throng_storage_failures_total[1m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Calls to PostgreSQL or Redis fail."}

      - alert: ThrongCommitsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(throng_commit_seconds_bucket[5m]))) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Commits take nearly a second or more."}

      - alert: ThrongSaveQueueLong
        expr: max(throng_save_queue_depth) > 20000
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Writers are behind the save queue."}

      - alert: ThrongSavesUnsent
        expr: sum by (zone) (throng_unsent_saves) > 0
        for: 3m
        labels: {severity: critical}
        annotations: {summary: "Saves cannot leave {{ $labels.zone }}."}

      - alert: ThrongCommitsRefused
        expr: sum(increase(throng_refused_groups_total[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: "A commit was refused, and its records were loaded again."}

      - alert: ThrongSavesSetAside
        expr: max(throng_saves_set_aside) > 0
        labels: {severity: warning}
        annotations: {summary: "Saves wait for an operator."}

      - alert: ThrongParcelsSetAside
        expr: max(throng_parcels_set_aside) > 0
        labels: {severity: warning}
        annotations: {summary: "Parcels wait for an operator."}
