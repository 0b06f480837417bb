# Run with `promtool test rules`. Each alert is quiet at 20 minutes, and fires by 40.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: 'paceline_cluster_offline_partitions{job="p",node="1"}'
        values: 0x20 2x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineOfflinePartitions",alertstate="firing",job="p"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_under_min_isr_partitions{node="1"}'
        values: 0x20 2x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineUnderMinIsr",alertstate="firing",node="1"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_broker_has_controller{node="1"}'
        values: 1x20 0x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineNoController",alertstate="firing",node="1"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_cluster_unclean_elections_total{job="p",node="1"}'
        values: 4x20 5x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineUncleanElection",alertstate="firing",job="p"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_disk_failed{node="1",directory="/d"}'
        values: 0x20 1x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineDiskFailed",alertstate="firing",node="1",directory="/d"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_cluster_best_log_elections_total{job="p",node="1"}'
        values: 0x20 1x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineBestLogElection",alertstate="firing",job="p"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_cluster_brokers{job="p",node="1",state="fenced"}'
        values: 0x5 1x2 0x11 1x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineBrokerDown",alertstate="firing",job="p"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_broker_answering{node="1"}'
        values: 1x20 0x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineBrokerStalled",alertstate="firing",node="1"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_under_replicated_partitions{node="1"}'
        values: 0x5 3x5 0x8 3x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineUnderReplicated",alertstate="firing",node="1"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_at_min_isr_partitions{node="1"}'
        values: 1x41
      - series: 'paceline_under_replicated_partitions{node="1"}'
        values: 0x20 1x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineAtMinIsr",alertstate="firing",node="1"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_cluster_isr_shrinks_total{job="p",node="1",cause="follower_lagged"}'
        values: 0x10 500x9 500+1x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineIsrFlapping",alertstate="firing",job="p"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_follower_max_lag_seconds{node="1",follower="2"}'
        values: 1x20 9x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineFollowerLagging",alertstate="firing",node="1",follower="2"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_damage_found_total{node="1"}'
        values: 0x20 1x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineDamageFound",alertstate="firing",node="1"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_disk_free_bytes{node="1",directory="/d"}'
        values: 11x20 9x20
      - series: 'paceline_disk_capacity_bytes{node="1",directory="/d"}'
        values: 100x41
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineDiskFilling",alertstate="firing",node="1",directory="/d"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_group_lag_records{node="1",group="g"}'
        values: 50000x20 50000+1000x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineConsumerFallingBehind",alertstate="firing",node="1",group="g"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
  - interval: 1m
    input_series:
      - series: 'paceline_oldest_transaction_seconds{node="1"}'
        values: 60x20 60+60x20
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[20m])
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="PacelineTransactionStuck",alertstate="firing",node="1"})
        eval_time: 40m
        exp_samples: [{labels: '{}', value: 1}]
