# Prometheus alerting rules. Scrape every node of a cluster under one job.
groups:
  - name: paceline
    rules:
      - alert: PacelineOfflinePartitions
        expr: max by (job) (paceline_cluster_offline_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions have no leader. Run `paceline cluster status`."
      - alert: PacelineUnderMinIsr
        expr: paceline_under_min_isr_partitions > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions led by broker {{ $labels.node }} refuse acks=all writes. Run `paceline explain`."
      - alert: PacelineNoController
        expr: paceline_broker_has_controller == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Broker {{ $labels.node }} reaches no active controller, so no leader can be replaced."
      - alert: PacelineUncleanElection
        expr: max by (job) (increase(paceline_cluster_unclean_elections_total[30m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "An unclean election may have lost acknowledged records. Run `paceline explain`."
      - alert: PacelineDiskFailed
        expr: paceline_disk_failed == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.directory }} on broker {{ $labels.node }} has failed."
      - alert: PacelineBestLogElection
        expr: max by (job) (increase(paceline_cluster_best_log_elections_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Every replica of a partition stopped uncleanly. `paceline explain` says what may be lost."
      - alert: PacelineBrokerDown
        expr: max by (job) (paceline_cluster_brokers{state="fenced"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} brokers are down."
      - alert: PacelineBrokerStalled
        expr: paceline_broker_answering == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Broker {{ $labels.node }} runs, but its shards do not answer."
      - alert: PacelineUnderReplicated
        expr: paceline_under_replicated_partitions > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} partitions led by broker {{ $labels.node }} lack a replica. Run `paceline explain`."
      - alert: PacelineAtMinIsr
        expr: paceline_at_min_isr_partitions > 0 and paceline_under_replicated_partitions > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Broker {{ $labels.node }} leads partitions that one more failure would stop."
      - alert: PacelineIsrFlapping
        expr: max by (job) (sum by (job, node) (changes(paceline_cluster_isr_shrinks_total{cause!="broker_stopping"}[15m]))) >= 3
        labels: {severity: warning}
        annotations:
          summary: "ISRs keep shrinking. Run `paceline doctor`."
      - alert: PacelineFollowerLagging
        expr: paceline_follower_max_lag_seconds > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Broker {{ $labels.follower }} is more than 5 s behind broker {{ $labels.node }}."
      - alert: PacelineDamageFound
        expr: increase(paceline_damage_found_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Broker {{ $labels.node }} found damage in a log. Check its disk."
      - alert: PacelineDiskFilling
        expr: paceline_disk_free_bytes / paceline_disk_capacity_bytes < 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.directory }} on broker {{ $labels.node }} is over 90% full."
      - alert: PacelineTransactionStuck
        expr: paceline_oldest_transaction_seconds > 300
        labels: {severity: warning}
        annotations:
          summary: "A transaction on broker {{ $labels.node }} has held up read_committed consumers for five minutes. Run `paceline doctor`."
      - alert: PacelineConsumerFallingBehind
        expr: paceline_group_lag_records > 10000 and deriv(paceline_group_lag_records[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Group {{ $labels.group }} keeps falling behind."
