// One time step of heat flowing along a rod whose ends are insulated.
kernel void diffuse(global const float* from, global float* to, float rate) {
  size_t i = get_global_id(0);
  float left = from[i == 0 ? i : i - 1];
  float right = from[i == get_global_size(0) - 1 ? i : i + 1];
  to[i] = from[i] + rate * (left - 2 * from[i] + right);
}
