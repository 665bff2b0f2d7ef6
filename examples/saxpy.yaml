description: y + a * x
inputs:
  x: {shape: [N]}
  y: {shape: [N]}
params: {a: 1}
execution:
  source: saxpy.cl
  global: N
  args: {a: a}
