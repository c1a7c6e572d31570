# For `promtool test rules`. Each alert is quiet at first, and then fires.
rule_files: [alerts.yml]
evaluation_interval: 15s
tests:
  - name: ThrongServiceDown
    interval: 15s
    input_series:
      - {series: 'up{job="throng", component="gateway", instance="g1"}', values: 1x40}
      - {series: 'up{job="throng", component="gateway", instance="g2"}', values: 0x40}
      - {series: 'up{job="throng", component="zone", instance="z1"}', values: 1x20 stale}
      - {series: 'up{job="throng", component="persistence", instance="p1"}', values: 1x40}
    alert_rule_test:
      - {alertname: ThrongServiceDown, eval_time: 4m}
      - alertname: ThrongServiceDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, component: zone}
            exp_annotations: {summary: "No zone replica answers."}

  - name: ThrongReplicaDown
    interval: 15s
    input_series:
      - {series: 'up{job="throng", component="zone", instance="z1"}', values: 1x60}
      - {series: 'up{job="throng", component="zone", instance="z2"}', values: 0x60}
    alert_rule_test:
      - {alertname: ThrongReplicaDown, eval_time: 4m}
      - alertname: ThrongReplicaDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: throng, component: zone, instance: z2}
            exp_annotations: {summary: "z2 does not answer."}

  # Redis fails for half a minute, which is no alarm. Two replicas with one problem give one alert.
  - name: ThrongPartFailing
    interval: 15s
    input_series:
      - {series: 'throng_failing{part="database", instance="p1"}', values: 0x20 1x20}
      - {series: 'throng_failing{part="database", instance="p2"}', values: 0x20 1x20}
      - {series: 'throng_failing{part="placement", instance="p1"}', values: 0x20 1x20}
      - {series: 'throng_failing{part="redis", instance="z1"}', values: 0x13 1x2 0x24}
      - {series: 'throng_failing{part="persistence", instance="z1"}', values: 1x40}
      - {series: 'throng_failing{part="gateways", instance="z1"}', values: 1x40}
    alert_rule_test:
      - {alertname: ThrongPartFailing, eval_time: 4m}
      - alertname: ThrongPartFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, part: database}
            exp_annotations: {summary: "Replicas report a problem with the part database."}
          - exp_labels: {severity: critical, part: placement}
            exp_annotations: {summary: "Replicas report a problem with the part placement."}

  - name: ThrongReplicaUnreachable
    interval: 15s
    input_series:
      - {series: 'throng_failing{part="persistence", instance="g1"}', values: 1x40}
      - {series: 'throng_failing{part="persistence", instance="z1"}', values: 1x40}
      - {series: 'throng_failing{part="gateways", instance="z1"}', values: 1x40}
      - {series: 'throng_failing{part="database", instance="p1"}', values: 1x40}
    alert_rule_test:
      - {alertname: ThrongReplicaUnreachable, eval_time: 4m}
      - alertname: ThrongReplicaUnreachable
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, part: persistence}
            exp_annotations: {summary: "The cluster works around a replica that it cannot reach (persistence)."}
          - exp_labels: {severity: warning, part: gateways}
            exp_annotations: {summary: "The cluster works around a replica that it cannot reach (gateways)."}

  # One dies, and a quarter of an hour later another goes silent.
  - name: ThrongZoneReplicaLost
    interval: 15s
    input_series:
      - {series: 'throng_dead_replicas_total', values: 0x20 1x80}
      - {series: 'throng_expired_replicas_total', values: 0x80 1x20}
    alert_rule_test:
      - {alertname: ThrongZoneReplicaLost, eval_time: 4m}
      - alertname: ThrongZoneReplicaLost
        eval_time: 6m
        exp_alerts: &replica_lost
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A zone replica died or went silent, and lost its zones."}
      - {alertname: ThrongZoneReplicaLost, eval_time: 19m}
      - {alertname: ThrongZoneReplicaLost, eval_time: 21m, exp_alerts: *replica_lost}

  # A zone's series end when it leaves a replica. The lair moves to another replica, which is no fault.
  # Nor is the retirement of the crypt's last copy.
  - name: ThrongZoneStopped
    interval: 15s
    input_series:
      - {series: 'throng_tick_seconds_count{zone="marsh", instance="z1"}', values: 0+300x20 stale}
      - {series: 'throng_tick_seconds_count{zone="lair", instance="z1"}', values: 0+300x20 stale}
      - {series: 'throng_tick_seconds_count{zone="lair", instance="z2"}', values: _x21 0+300x20}
      - {series: 'throng_tick_seconds_count{zone="crypt", instance="z1"}', values: 0+300x20 stale}
      - {series: 'throng_zone_copies{zone="crypt", instance="z1"}', values: 1x20 stale}
    alert_rule_test:
      - {alertname: ThrongZoneStopped, eval_time: 4m}
      - alertname: ThrongZoneStopped
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, zone: marsh}
            exp_annotations: {summary: "marsh runs nowhere."}

  # The second replica takes a minute to hand its shards over, which is no fault. Later the first loses three, and then all.
  - name: ThrongShardsStopped
    interval: 15s
    input_series:
      - {series: 'throng_shards{instance="z1"}', values: 8x11 16x27 13x19 0x400}
      - {series: 'throng_shards{instance="z2"}', values: 8x7 stale}
    alert_rule_test:
      - {alertname: ThrongShardsStopped, eval_time: 2m45s}
      - {alertname: ThrongShardsStopped, eval_time: 9m}
      - alertname: ThrongShardsStopped
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "3 of the 16 shards of keyed records run nowhere."}
      - alertname: ThrongShardsStopped
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "16 of the 16 shards of keyed records run nowhere."}

  - name: A game without keyed records misses no shard
    interval: 15s
    input_series:
      - {series: 'throng_shards{instance="z1"}', values: 0x40}
    alert_rule_test:
      - {alertname: ThrongShardsStopped, eval_time: 9m}

  - name: ThrongZonePanicked
    interval: 15s
    input_series:
      - {series: 'throng_zone_panics_total', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: ThrongZonePanicked, eval_time: 4m}
      - alertname: ThrongZonePanicked
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "A zone panicked and restarted from its saves."}

  # The second replica has counted its records by its first scrape.
  - name: ThrongRecordsUnreadable
    interval: 15s
    input_series:
      - {series: 'throng_unreadable_records_total{instance="z1"}', values: 0x60 1x100}
      - {series: 'throng_unreadable_records_total{instance="z2"}', values: _x120 3x40}
    alert_rule_test:
      - {alertname: ThrongRecordsUnreadable, eval_time: 4m}
      - alertname: ThrongRecordsUnreadable
        eval_time: 16m
        exp_alerts: &unreadable
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The game could not load a record, which was left out."}
      - {alertname: ThrongRecordsUnreadable, eval_time: 29m}
      - {alertname: ThrongRecordsUnreadable, eval_time: 31m, exp_alerts: *unreadable}

  - name: ThrongTicksSlow
    interval: 15s
    input_series:
      - {series: 'throng_tick_seconds_bucket{zone="marsh", le="0.025"}', values: 0+270x60}
      - {series: 'throng_tick_seconds_bucket{zone="marsh", le="0.05"}', values: 0+300x60}
      - {series: 'throng_tick_seconds_bucket{zone="marsh", le="+Inf"}', values: 0+300x60}
      - {series: 'throng_tick_seconds_bucket{zone="lair", le="0.025"}', values: 0+299x60}
      - {series: 'throng_tick_seconds_bucket{zone="lair", le="0.05"}', values: 0+300x60}
      - {series: 'throng_tick_seconds_bucket{zone="lair", le="+Inf"}', values: 0+300x60}
    alert_rule_test:
      - {alertname: ThrongTicksSlow, eval_time: 4m}
      - alertname: ThrongTicksSlow
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, zone: marsh}
            exp_annotations: {summary: "Ticks of marsh take over half their budget."}

  # The lair's queue drains after ten minutes.
  - name: ThrongLoginsQueued
    interval: 15s
    input_series:
      - {series: 'throng_zone_queued_logins{zone="harbour"}', values: 30x80}
      - {series: 'throng_zone_queued_logins{zone="lair"}', values: 30x40 0x39}
    alert_rule_test:
      - {alertname: ThrongLoginsQueued, eval_time: 14m}
      - alertname: ThrongLoginsQueued
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, zone: harbour}
            exp_annotations: {summary: "harbour is full, and logins keep waiting for it."}

  - name: ThrongGatewayOverloaded
    interval: 15s
    input_series:
      - {series: 'throng_ticks_per_write{instance="g1", zone="marsh"}', values: 2x60}
      - {series: 'throng_ticks_per_write{instance="g2", zone="lair"}', values: 2x8 stale}
      - {series: 'throng_ticks_per_write{instance="g2", zone="marsh"}', values: 1x60}
    alert_rule_test:
      - {alertname: ThrongGatewayOverloaded, eval_time: 4m}
      - alertname: ThrongGatewayOverloaded
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: g1}
            exp_annotations: {summary: "g1 sends several ticks in each write."}

  - name: ThrongGatewayNearlyFull
    interval: 15s
    input_series:
      - {series: 'throng_connections{instance="g1"}', values: 9000x60}
      - {series: 'throng_connections{instance="g2"}', values: 7000x60}
    alert_rule_test:
      - {alertname: ThrongGatewayNearlyFull, eval_time: 4m}
      - alertname: ThrongGatewayNearlyFull
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: g1}
            exp_annotations: {summary: "g1 is near its limit of connections."}

  - name: ThrongConnectionFlood
    interval: 15s
    input_series:
      - {series: 'throng_goodbyes_total{instance="g1", name="TOO_MANY_CONNECTIONS"}', values: 0+60x40}
      - {series: 'throng_closed_sockets_total{instance="g2", reason="evicted"}', values: 0+60x40}
      - {series: 'throng_goodbyes_total{instance="g3", name="TOO_MANY_CONNECTIONS"}', values: 0+1x40}
      - {series: 'throng_goodbyes_total{instance="g3", name="LOGGED_OUT"}', values: 0+60x40}
      - {series: 'throng_closed_sockets_total{instance="g3", reason="no_token"}', values: 0+60x40}
    alert_rule_test:
      - {alertname: ThrongConnectionFlood, eval_time: 4m}
      - alertname: ThrongConnectionFlood
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, instance: g1}
            exp_annotations: {summary: "g1 keeps turning connections away."}
          - exp_labels: {severity: warning, instance: g2}
            exp_annotations: {summary: "g2 keeps turning connections away."}

  # One failure is no alarm.
  - name: ThrongStorageFailing
    interval: 15s
    input_series:
      - {series: 'throng_storage_failures_total', values: 0x4 1x16 1+60x20}
    alert_rule_test:
      - {alertname: ThrongStorageFailing, eval_time: 4m}
      - alertname: ThrongStorageFailing
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Calls to PostgreSQL or Redis fail."}

  - name: ThrongCommitsSlow
    interval: 15s
    input_series:
      - {series: 'throng_commit_seconds_bucket{le="0.8"}', values: 0+100x28 2850+50x40}
      - {series: 'throng_commit_seconds_bucket{le="1.6"}', values: 0+100x69}
      - {series: 'throng_commit_seconds_bucket{le="+Inf"}', values: 0+100x69}
    alert_rule_test:
      - {alertname: ThrongCommitsSlow, eval_time: 7m}
      - alertname: ThrongCommitsSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Commits take nearly a second or more."}

  # Both replicas report the same queue, so their figures must not be added.
  - name: ThrongSaveQueueLong
    interval: 15s
    input_series:
      - {series: 'throng_save_queue_depth{instance="p1"}', values: 15000x20 30000x20}
      - {series: 'throng_save_queue_depth{instance="p2"}', values: 15000x20 30000x20}
    alert_rule_test:
      - {alertname: ThrongSaveQueueLong, eval_time: 4m}
      - alertname: ThrongSaveQueueLong
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Writers are behind the save queue."}

  # The lair ends with saves unsent, and its series with it.
  - name: ThrongSavesUnsent
    interval: 15s
    input_series:
      - {series: 'throng_unsent_saves{zone="marsh"}', values: 0x20 40x20}
      - {series: 'throng_unsent_saves{zone="lair"}', values: 0x20 40x4 stale}
      - {series: 'throng_unsent_saves{zone="harbour"}', values: 0x40}
    alert_rule_test:
      - {alertname: ThrongSavesUnsent, eval_time: 4m}
      - alertname: ThrongSavesUnsent
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, zone: marsh}
            exp_annotations: {summary: "Saves cannot leave marsh."}

  - name: ThrongCommitsRefused
    interval: 15s
    input_series:
      - {series: 'throng_refused_groups_total', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: ThrongCommitsRefused, eval_time: 4m}
      - alertname: ThrongCommitsRefused
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A commit was refused, and its records were loaded again."}

  - name: ThrongSavesSetAside
    interval: 15s
    input_series:
      - {series: 'throng_saves_set_aside', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: ThrongSavesSetAside, eval_time: 4m}
      - alertname: ThrongSavesSetAside
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Saves wait for an operator."}

  - name: ThrongParcelsSetAside
    interval: 15s
    input_series:
      - {series: 'throng_parcels_set_aside', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: ThrongParcelsSetAside, eval_time: 4m}
      - alertname: ThrongParcelsSetAside
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Parcels wait for an operator."}
