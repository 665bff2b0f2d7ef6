# Needs AMD's device plugin, and an image with ROCm's OpenCL runtime.
gpu:
  resource: amd.com/gpu
# Add the id of the nodes' "render" group, which differs between systems. 44 is Debian's "video".
supplementalGroups: [44]
