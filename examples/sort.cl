// One pass of a bitonic sort: each work-item puts one pair of keys in order. The first pass of a
// stage mirrors its blocks, so that all pairs ascend and n need not be a power of two.
kernel void compare(global uint* keys, uint n, uint stride, int mirror) {
  uint pair = get_global_id(0);
  uint low = 2 * pair - (pair & (stride - 1));
  uint high = mirror ? low ^ (2 * stride - 1) : low + stride;
  if (high < n) {
    uint a = keys[low];
    uint b = keys[high];
    if (a > b) {
      keys[low] = b;
      keys[high] = a;
    }
  }
}
