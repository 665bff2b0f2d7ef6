// Replaces each pixel by the mean of the square around it. Launch over [width, height].
constant sampler_t EDGES =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void blur(read_only image2d_t picture, write_only image2d_t blurred, int radius) {
  int2 here = (int2)(get_global_id(0), get_global_id(1));
  float4 sum = 0;
  for (int y = -radius; y <= radius; y++) {
    for (int x = -radius; x <= radius; x++) {
      sum += read_imagef(picture, EDGES, here + (int2)(x, y));
    }
  }
  float side = 2 * radius + 1;
  write_imagef(blurred, here, sum / (side * side));
}
