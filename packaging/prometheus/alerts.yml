# Alert rules for Scoria behind the stock Redis exporter, started with `-script metrics.lua`.
groups:
  - name: scoria
    rules:
      - alert: ScoriaDown
        expr: redis_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      # When a machine dies, so does its exporter, and redis_up is missing instead of 0.
      - alert: ScoriaExporterDown
        expr: up == 0 and on (job, instance) last_over_time(redis_up[7d])
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The exporter of {{ $labels.instance }} does not answer. Its machine may be down."

      - alert: ScoriaClusterDown
        expr: redis_cluster_state == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} finds slots unserved. See scoria-admin cluster status."

      - alert: ScoriaMetricsMissing
        expr: redis_up == 1 unless on (job, instance) redis_script_values{key="disk_data"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The exporter of {{ $labels.instance }} is not running metrics.lua, so most of these alerts cannot fire."

      - alert: ScoriaBackupFailed
        expr: redis_script_values{key="backup_failed"} == 1
        labels: {severity: warning}
        annotations:
          summary: "The last backup of {{ $labels.instance }} failed. See backup_last_error in INFO."

      # The time is 0 until there is a backup. Drop this rule for a server that needs none.
      - alert: ScoriaBackupOld
        expr: time() - redis_script_values{key="backup_last_time"} > 26 * 3600
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has no backup from the last 26 hours. See backup_last_error in INFO."

      # The lag is 0 on a replica, and where there is no archive.
      - alert: ScoriaArchiveBehind
        expr: redis_script_values{key="backup_archive_lag"} > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The archive of {{ $labels.instance }} is {{ $value }} s behind. See backup_archive_error in INFO."

      - alert: ScoriaArchiveGap
        expr: increase(redis_script_values{key="backup_archive_gaps"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The archive of {{ $labels.instance }} has a new gap. scoria-admin history shows which times are lost."

      # A cache stays at its limit by design.
      - alert: ScoriaDiskFilling
        expr: >-
          redis_script_values{key="disk_data"} / ignoring (key) redis_script_values{key="maxdisk"} > 0.85
          and on (job, instance) redis_instance_info{maxmemory_policy="noeviction"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has used {{ $value | humanizePercentage }} of its disk budget."

      - alert: ScoriaDiskFull
        expr: redis_script_values{key="disk_full"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is refusing commands that add data."

      - alert: ScoriaWritesStalled
        expr: rate(redis_script_values{key="write_stall_usec"}[5m]) / 1e6 > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Writes to {{ $labels.instance }} outrun compaction {{ $value | humanizePercentage }} of the time."

      - alert: ScoriaReplicaDisconnected
        expr: redis_master_link_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has lost its primary."

      - alert: ScoriaReplicationStopped
        expr: redis_script_values{key="master_link_stopped"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has stopped following, and will not try again. See master_link_error in INFO."

      - alert: ScoriaReplicaLost
        expr: >-
          redis_connected_slaves < max_over_time(redis_connected_slaves[1h])
          and on (job, instance) redis_instance_info{role="master"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has fewer replicas than it had in the last hour."

      - alert: ScoriaReplicaSilent
        expr: redis_connected_slave_lag_seconds > 30
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.slave_ip }}:{{ $labels.slave_port }} last answered {{ $labels.instance }} {{ $value }} s ago."

      - alert: ScoriaReplicaBehind
        expr: >-
          redis_connected_slave_offset_bytes
          < on (job, instance) group_left redis_script_values{key="offset_for_replicas"} offset 1m
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.slave_ip }}:{{ $labels.slave_port }} is over a minute behind {{ $labels.instance }}."
