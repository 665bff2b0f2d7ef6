// Bodies that attract each other. A position's fourth component is the body's mass.
#define SOFTENING 0.01f

kernel void kick(global const float4* position, global float4* velocity, float dt) {
  size_t body = get_global_id(0);
  float3 pull = 0;
  for (size_t other = 0; other < get_global_size(0); other++) {
    float3 toward = position[other].xyz - position[body].xyz;
    float inverse = rsqrt(dot(toward, toward) + SOFTENING);
    pull += toward * position[other].w * inverse * inverse * inverse;
  }
  velocity[body] += (float4)(pull * dt, 0);
}

kernel void drift(global float4* position, global const float4* velocity, float dt) {
  size_t body = get_global_id(0);
  position[body] += (float4)(velocity[body].xyz * dt, 0);
}
