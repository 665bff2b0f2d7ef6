# For promtool test rules. Each alert is quiet at first, and then fires for its first series alone.
rule_files:
  - ../../../helm/files/alerts.yaml

tests:
  - name: a replica that is only starting stays quiet
    interval: 1m
    input_series:
      - series: clserve_ready{instance="a"}
        values: 0x20
      - series: clserve_ready{instance="b"}
        values: 0 0 1x18
    alert_rule_test:
      - {alertname: ClserveNotReady, eval_time: 4m, exp_alerts: []}
      - alertname: ClserveNotReady
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: a has no working device of the wanted type
              description: Read the reason at /actuator/health/readiness. If no device was found, check the OpenCL driver and that the container is given a GPU, then restart the server.

  - name: a device that is back within a minute stays quiet
    interval: 1m
    input_series:
      - series: clserve_device_up{instance="a", device="gpu-0"}
        values: 1 1 0x18
      - series: clserve_device_up{instance="a", device="gpu-1"}
        values: 1 1 1 1 0 0 1x14
    alert_rule_test:
      - {alertname: ClserveDeviceDown, eval_time: 3m, exp_alerts: []}
      - alertname: ClserveDeviceDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {instance: a, device: gpu-0, severity: critical}
            exp_annotations:
              summary: gpu-0 of a cannot run kernels
              description: Read the reason at /actuator/devices, and look for driver faults in the host's dmesg. Free the device's memory if it is full; else drain the host and reset the GPU.

  - name: one killed worker, and users' crashes, stay quiet
    interval: 1m
    input_series:
      - series: clserve_worker_restarts_total{instance="a", device="gpu-0", reason="killed"}
        values: 0x15 1 2 2 2 2
      - series: clserve_worker_restarts_total{instance="a", device="gpu-0", reason="fault"}
        values: 0x15 0 0 0 1 1
      - series: clserve_worker_restarts_total{instance="a", device="gpu-1", reason="killed"}
        values: 0x15 1x4
      - series: clserve_worker_restarts_total{instance="a", device="gpu-1", reason="crash"}
        values: 0+5x20
    alert_rule_test:
      - {alertname: ClserveWorkersLost, eval_time: 18m, exp_alerts: []}
      - alertname: ClserveWorkersLost
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, device: gpu-0, severity: warning}
            exp_annotations:
              summary: Workers of gpu-0 of a are dying through no kernel's fault
              description: Look in the host's dmesg for the out-of-memory killer and for driver faults, and check that clserve.work-dir has room.

  - name: a crash a minute, and cancelled jobs, stay quiet
    interval: 1m
    input_series:
      - series: clserve_worker_restarts_total{instance="a", device="gpu-0", reason="crash"}
        values: 0+5x20
      - series: clserve_worker_restarts_total{instance="a", device="gpu-1", reason="crash"}
        values: 0+1x20
      - series: clserve_worker_restarts_total{instance="a", device="gpu-1", reason="cancelled"}
        values: 0+9x20
    alert_rule_test:
      - {alertname: ClserveKernelsCrashing, eval_time: 10m, exp_alerts: []}
      - alertname: ClserveKernelsCrashing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: a, device: gpu-0, severity: info}
            exp_annotations:
              summary: Kernels keep ending workers of gpu-0 of a
              description: Find the tenant in the log lines whose code is kernel-crashed or kernel-timeout, and tell its owner. If all tenants crash, suspect the device.

  - name: a draining queue, and a short one, stay quiet
    interval: 1m
    input_series:
      - series: clserve_queue_depth{instance="a", device="gpu-0"}
        values: 0+20x20
      - series: clserve_queue_depth{instance="a", device="gpu-1"}
        values: 500-20x20
      - series: clserve_queue_depth{instance="a", device="gpu-2"}
        values: 0+0.5x20
    alert_rule_test:
      - {alertname: ClserveQueueGrowing, eval_time: 5m, exp_alerts: []}
      - alertname: ClserveQueueGrowing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: a, device: gpu-0, severity: warning}
            exp_annotations:
              summary: Work for gpu-0 of a comes faster than it ends
              description: Add replicas or devices. If few executions end, look at /actuator/pool for workers that long kernels hold, and lower clserve.limits.max-timeout.

  - name: a rare refusal, and users' errors, stay quiet
    interval: 1m
    input_series:
      - series: clserve_request_failures_total{instance="a", code="overloaded"}
        values: 0+60x20
      - series: clserve_request_failures_total{instance="b", code="overloaded"}
        values: 0+1x20
      - series: clserve_request_failures_total{instance="b", code="build-failed"}
        values: 0+60x20
    alert_rule_test:
      - {alertname: ClserveRefusingWork, eval_time: 4m, exp_alerts: []}
      - alertname: ClserveRefusingWork
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: a, code: overloaded, severity: warning}
            exp_annotations:
              summary: a answers 429
              description: If clserve_queue_depth is high, add replicas. If clserve_staging_bytes is, raise clserve.limits.staging-memory.

  - name: a half-empty device, and one without readings, stay quiet
    interval: 1m
    input_series:
      - series: clserve_device_memory_bytes{instance="a", device="gpu-0", state="used"}
        values: 95x20
      - series: clserve_device_memory_bytes{instance="a", device="gpu-0", state="total"}
        values: 100x20
      - series: clserve_device_memory_bytes{instance="a", device="gpu-1", state="used"}
        values: 95x20
      - series: clserve_device_memory_bytes{instance="a", device="gpu-1", state="total"}
        values: 200x20
      - series: clserve_device_memory_bytes{instance="a", device="gpu-2", state="total"}
        values: 100x20
    alert_rule_test:
      - {alertname: ClserveDeviceMemoryFull, eval_time: 9m, exp_alerts: []}
      - alertname: ClserveDeviceMemoryFull
        eval_time: 11m
        exp_alerts:
          - exp_labels: {instance: a, device: gpu-0, severity: warning}
            exp_annotations:
              summary: The memory of gpu-0 of a is over 90% full
              description: If clserve_resident_bytes explains it, have tenants delete buffers. Else lower clserve.workers.max-per-device, or look for other processes on the GPU.

  - name: a half-used budget stays quiet
    interval: 1m
    input_series:
      - series: clserve_resident_bytes{instance="a", device="gpu-0"}
        values: 95x20
      - series: clserve_resident_limit_bytes{instance="a", device="gpu-0"}
        values: 100x20
      - series: clserve_resident_bytes{instance="a", device="gpu-1"}
        values: 95x20
      - series: clserve_resident_limit_bytes{instance="a", device="gpu-1"}
        values: 200x20
    alert_rule_test:
      - {alertname: ClserveResidentBuffersFull, eval_time: 9m, exp_alerts: []}
      - alertname: ClserveResidentBuffersFull
        eval_time: 11m
        exp_alerts:
          - exp_labels: {instance: a, device: gpu-0, severity: warning}
            exp_annotations:
              summary: Resident buffers take over 90% of their room on gpu-0 of a
              description: New buffers will soon be refused. Have tenants delete some, shorten clserve.limits.buffer-idle, or raise clserve.limits.resident-size.

  - name: a short peak stays quiet
    interval: 1m
    input_series:
      - series: clserve_device_temperature_celsius{instance="a", device="gpu-0"}
        values: 90x20
      - series: clserve_device_temperature_celsius{instance="a", device="gpu-1"}
        values: 70 70 70 70 70 90 90 70x13
    alert_rule_test:
      - {alertname: ClserveDeviceHot, eval_time: 4m, exp_alerts: []}
      - alertname: ClserveDeviceHot
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: a, device: gpu-0, severity: warning}
            exp_annotations:
              summary: gpu-0 of a is hotter than 85 °C
              description: It may be throttling. Check the fans and the airflow, and move load away or lower the GPU's power limit.

  - name: a file that is mended soon stays quiet
    interval: 1m
    input_series:
      - series: clserve_function_files_broken{instance="a"}
        values: 1x20
      - series: clserve_function_files_broken{instance="b"}
        values: 0 0 0 0 0 1 1 0x13
    alert_rule_test:
      - {alertname: ClserveFunctionBroken, eval_time: 4m, exp_alerts: []}
      - alertname: ClserveFunctionBroken
        eval_time: 6m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: a cannot load a function's file
              description: Its last good version serves only until the server restarts. /actuator/functions names the file and the cause.
