# Kernels run on the CPU, with PoCL.
gpu:
  count: 0
cpu: 1
memory: 4Gi
