apiVersion: v2
name: clserve
description: Runs OpenCL kernels on GPUs over HTTP
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
