# For `promtool test rules`. Each story names every alert that fires at each time.
rule_files: [../../packaging/prometheus/alerts.yml]
tests:
  - name: A server dies, and then its machine
    interval: 1m
    input_series:
      - {series: 'up{job="scoria",instance="a"}', values: 1x9 0x600}
      - {series: 'redis_up{job="scoria",instance="a"}', values: 1x4 0x4 stale}
      - {series: 'redis_script_values{job="scoria",instance="a",key="disk_data"}', values: 1x4 stale}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="ScoriaDown"}', value: 1}
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="ScoriaExporterDown"}', value: 1}
      - expr: *firing
        eval_time: 10h
        exp_samples:
          - {labels: '{alertname="ScoriaExporterDown"}', value: 1}

  - name: Something that is not Scoria dies
    interval: 1m
    input_series:
      - {series: 'up{job="scoria",instance="a"}', values: 1x4 0x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: []

  - name: The exporter lacks the script
    interval: 1m
    input_series:
      - {series: 'redis_up{job="scoria",instance="a"}', values: 1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ScoriaMetricsMissing"}', value: 1}

  - name: Backups fail for a night, and then for a day
    interval: 1m
    input_series:
      - {series: 'redis_script_values{job="scoria",instance="a",key="backup_failed"}', values: 0x60 1x1700}
      - {series: 'redis_script_values{job="scoria",instance="a",key="backup_last_time"}', values: 1x1760}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: []
      - expr: *firing
        eval_time: 2h
        exp_samples:
          - {labels: '{alertname="ScoriaBackupFailed"}', value: 1}
      - expr: *firing
        eval_time: 28h
        exp_samples:
          - {labels: '{alertname="ScoriaBackupFailed"}', value: 1}
          - {labels: '{alertname="ScoriaBackupOld"}', value: 1}

  - name: The archive falls behind, and loses records
    interval: 1m
    input_series:
      - {series: 'redis_script_values{job="scoria",instance="a",key="backup_archive_lag"}', values: 0+30x20 0x100}
      - {series: 'redis_script_values{job="scoria",instance="a",key="backup_archive_gaps"}', values: 0x20 1x100}
    promql_expr_test:
      - expr: *firing
        eval_time: 2m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ScoriaArchiveBehind"}', value: 1}
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="ScoriaArchiveGap"}', value: 1}
      - expr: *firing
        eval_time: 100m
        exp_samples: []

  - name: The disk fills
    interval: 1m
    input_series:
      - {series: 'redis_script_values{job="scoria",instance="a",key="disk_data"}', values: 50+1x50}
      - {series: 'redis_script_values{job="scoria",instance="a",key="maxdisk"}', values: 100x50}
      - {series: 'redis_script_values{job="scoria",instance="a",key="disk_full"}', values: 0x47 1x2}
      - {series: 'redis_instance_info{job="scoria",instance="a",maxmemory_policy="noeviction"}', values: 1x50}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: []
      - expr: *firing
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="ScoriaDiskFilling"}', value: 1}
          - {labels: '{alertname="ScoriaDiskFull"}', value: 1}

  - name: A cache is at its limit
    interval: 1m
    input_series:
      - {series: 'redis_script_values{job="scoria",instance="a",key="disk_data"}', values: 100x20}
      - {series: 'redis_script_values{job="scoria",instance="a",key="maxdisk"}', values: 100x20}
      - {series: 'redis_instance_info{job="scoria",instance="a",maxmemory_policy="allkeys-lru"}', values: 1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: []

  - name: Writes outrun compaction
    interval: 1m
    input_series:
      - {series: 'redis_script_values{job="scoria",instance="a",key="write_stall_usec"}', values: 0x10 0+30000000x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="ScoriaWritesStalled"}', value: 1}

  - name: A replica meets a command that it cannot apply
    interval: 1m
    input_series:
      - {series: 'redis_master_link_up{job="scoria",instance="a"}', values: 1x4 0x20}
      - {series: 'redis_script_values{job="scoria",instance="a",key="master_link_stopped"}', values: 0x4 1x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="ScoriaReplicationStopped"}', value: 1}
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ScoriaReplicationStopped"}', value: 1}
          - {labels: '{alertname="ScoriaReplicaDisconnected"}', value: 1}

  - name: A primary loses a replica
    interval: 1m
    input_series:
      - {series: 'redis_connected_slaves{job="scoria",instance="a"}', values: 2x4 1x90}
      - {series: 'redis_instance_info{job="scoria",instance="a",role="master"}', values: 1x95}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ScoriaReplicaLost"}', value: 1}
      - expr: *firing
        eval_time: 90m
        exp_samples: []

  - name: A replica keeps up during a move from Redis, and then hangs
    interval: 1m
    input_series:
      - {series: 'redis_master_repl_offset{job="scoria",instance="a"}', values: 9000000+500x40}
      - {series: 'redis_script_values{job="scoria",instance="a",key="offset_for_replicas"}', values: 100+100x40}
      - {series: 'redis_connected_slave_offset_bytes{job="scoria",instance="a",slave_ip="b",slave_port="1"}', values: 90+100x20 2090x19}
      - {series: 'redis_connected_slave_lag_seconds{job="scoria",instance="a",slave_ip="b",slave_port="1"}', values: 0x20 60+60x19}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="ScoriaReplicaBehind"}', value: 1}
          - {labels: '{alertname="ScoriaReplicaSilent"}', value: 1}

  - name: A shard is not served
    interval: 1m
    input_series:
      - {series: 'redis_cluster_state{job="scoria",instance="a"}', values: 1x4 0x4}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: []
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="ScoriaClusterDown"}', value: 1}
