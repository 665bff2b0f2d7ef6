// Draws the part of the Mandelbrot set that is span wide around center.
// Launch over [width, height]; pixels has the shape [height, width, 4].
kernel void mandelbrot(float2 center, float span, int limit, global uchar4* pixels) {
  size_t x = get_global_id(0);
  size_t y = get_global_id(1);
  float2 size = (float2)(get_global_size(0), get_global_size(1));
  float2 from_middle = ((float2)(x, y) + 0.5f - size / 2) / size.x;
  float2 c = center + from_middle * (float2)(span, -span);

  float2 z = 0;
  int turns = 0;
  while (turns < limit && dot(z, z) < 256) {
    z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    turns++;
  }

  float3 color = 0;
  if (turns < limit) {
    // How far z overshot turns the whole count into a smooth one.
    float smooth = max(turns + 3 - log2(log2(dot(z, z))), 0.0f);
    color = 0.5f - 0.5f * cos(0.6f * sqrt(smooth) + (float3)(-0.9f, -0.5f, 0.1f));
  }
  float4 rgba = (float4)(color, 1) * 255;
  pixels[y * get_global_size(0) + x] = convert_uchar4_sat_rte(rgba);
}
