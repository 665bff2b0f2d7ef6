// Sums the n values of x, and leaves one partial sum for each work-group. The local size must be
// a power of two, and scratch as long as it.
kernel void reduce(uint n, global const float* x, local float* scratch, global float* sums) {
  size_t lane = get_local_id(0);
  float sum = 0;
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) {
    sum += x[i];
  }
  scratch[lane] = sum;
  for (size_t stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < stride) {
      scratch[lane] += scratch[lane + stride];
    }
  }
  if (lane == 0) {
    sums[get_group_id(0)] = scratch[0];
  }
}
