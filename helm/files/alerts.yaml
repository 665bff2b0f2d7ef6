groups:
  - name: clserve
    rules:
      - alert: ClserveNotReady
        expr: clserve_ready == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has no working device of the wanted type"
          description: Read the reason at /actuator/health/readiness. If no device was found, check the OpenCL driver and that the container is given a GPU, then restart the server.

      - alert: ClserveDeviceDown
        expr: clserve_device_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.instance }} cannot run kernels"
          description: Read the reason at /actuator/devices, and look for driver faults in the host's dmesg. Free the device's memory if it is full; else drain the host and reset the GPU.

      - alert: ClserveWorkersLost
        expr: sum without (reason) (increase(clserve_worker_restarts_total{reason=~"killed|fault"}[15m])) > 2.5
        labels:
          severity: warning
        annotations:
          summary: "Workers of {{ $labels.device }} of {{ $labels.instance }} are dying through no kernel's fault"
          description: Look in the host's dmesg for the out-of-memory killer and for driver faults, and check that clserve.work-dir has room.

      - alert: ClserveKernelsCrashing
        expr: sum without (reason) (increase(clserve_worker_restarts_total{reason=~"crash|timeout|limit"}[10m])) > 20
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "Kernels keep ending workers of {{ $labels.device }} of {{ $labels.instance }}"
          description: Find the tenant in the log lines whose code is kernel-crashed or kernel-timeout, and tell its owner. If all tenants crash, suspect the device.

      - alert: ClserveQueueGrowing
        expr: clserve_queue_depth > 10 and deriv(clserve_queue_depth[10m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Work for {{ $labels.device }} of {{ $labels.instance }} comes faster than it ends"
          description: Add replicas or devices. If few executions end, look at /actuator/pool for workers that long kernels hold, and lower clserve.limits.max-timeout.

      - alert: ClserveRefusingWork
        expr: rate(clserve_request_failures_total{code="overloaded"}[5m]) > 0.1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} answers 429"
          description: If clserve_queue_depth is high, add replicas. If clserve_staging_bytes is, raise clserve.limits.staging-memory.

      - alert: ClserveDeviceMemoryFull
        expr: clserve_device_memory_bytes{state="used"} / ignoring (state) clserve_device_memory_bytes{state="total"} > 0.9
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "The memory of {{ $labels.device }} of {{ $labels.instance }} is over 90% full"
          description: If clserve_resident_bytes explains it, have tenants delete buffers. Else lower clserve.workers.max-per-device, or look for other processes on the GPU.

      - alert: ClserveResidentBuffersFull
        expr: clserve_resident_bytes / clserve_resident_limit_bytes > 0.9
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Resident buffers take over 90% of their room on {{ $labels.device }} of {{ $labels.instance }}"
          description: New buffers will soon be refused. Have tenants delete some, shorten clserve.limits.buffer-idle, or raise clserve.limits.resident-size.

      - alert: ClserveDeviceHot
        expr: clserve_device_temperature_celsius > 85
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} of {{ $labels.instance }} is hotter than 85 °C"
          description: It may be throttling. Check the fans and the airflow, and move load away or lower the GPU's power limit.

      - alert: ClserveFunctionBroken
        expr: clserve_function_files_broken > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot load a function's file"
          description: Its last good version serves only until the server restarts. /actuator/functions names the file and the cause.
