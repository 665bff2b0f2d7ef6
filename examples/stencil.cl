// One Jacobi step on a plate whose edges keep their temperature. Launch over [columns, rows].
kernel void relax(global const float* from, global float* to) {
  size_t x = get_global_id(0);
  size_t y = get_global_id(1);
  size_t columns = get_global_size(0);
  size_t i = y * columns + x;
  bool inside = x > 0 && y > 0 && x < columns - 1 && y < get_global_size(1) - 1;
  to[i] =
      inside ? (from[i - 1] + from[i + 1] + from[i - columns] + from[i + columns]) / 4 : from[i];
}
