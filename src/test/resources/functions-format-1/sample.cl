#include "sample.h"

kernel void sample(global int* v, global const int* table, int n) {
  size_t i = get_global_id(0);
  v[i] = FACTOR * v[i] + table[i] + n;
}
