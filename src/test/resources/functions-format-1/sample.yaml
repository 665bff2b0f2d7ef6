format: 1
version: 1
description: As a person writes it
inputs:
  v: {shape: [N], dtype: int32, description: values}
params: {n: 5}
require: [N <= 2]
share: [bob]
files: {table: default/sample.2/data.json}
execution:
  source: sample.cl
  headers: [sample.h]
  global: N
  args: {n: n}
