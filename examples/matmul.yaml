description: c = a * b
inputs:
  a: {shape: [M, K]}
  b: {shape: [K, N]}
execution:
  source: matmul-tunable.cl
  options: -DGROUP=16 -DWORK=1
  global: [N / WORK / GROUP * GROUP, M / WORK / GROUP * GROUP]
  args: {m: M, n: N, k: K, c: {shape: [M, N]}}
