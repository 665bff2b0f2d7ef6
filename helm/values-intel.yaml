# Needs Intel's device plugin, and an image with intel-opencl-icd. With the xe driver, the resource
# is gpu.intel.com/xe, and the image needs a newer runtime than Debian 12's: see docs/deployment.md.
gpu:
  resource: gpu.intel.com/i915
# Add the id of the nodes' "render" group, which differs between systems. 44 is Debian's "video".
supplementalGroups: [44]
