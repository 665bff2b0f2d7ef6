kernel void add(global int* v, int n) { v[get_global_id(0)] += n; }

typedef struct {
  char tag;
  float weight;
  long id;
} Item;

kernel void take(global long* out, global const int* optional, local int* scratch, Item item,
                 int3 triple) {
  scratch[0] = optional ? optional[0] : -1;
  out[0] = scratch[0];
  out[1] = item.tag + (long)item.weight + item.id;
  out[2] = triple.z;
}

__attribute__((reqd_work_group_size(2, 1, 1))) kernel void pairs(global int* v) {
  v[get_global_id(0)] = get_group_id(0);
}

kernel void sample(read_only image2d_t image, sampler_t sampler, global float4* out) {
  out[0] = read_imagef(image, sampler, (float2)(1.0f, 0.5f));
}

kernel void greet(int n) { printf("kernel says %d\n", n); }
