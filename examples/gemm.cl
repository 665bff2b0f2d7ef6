// c = a * b, where a is m x k and b is k x n, with a search space of thousands of variants:
//   GROUP_X, GROUP_Y  the size of a work-group
//   WORK_X, WORK_Y    the columns and rows of c that one work-item computes
//   DEPTH             how much of k is in local memory at a time
//   WIDTH             the width of the vectors in which b is read and c is written
//   PAD               spare floats after each row of a's tile, against bank conflicts
//   PREFETCH          1 reads the next tiles into registers while it multiplies these
// Launch over [n / WORK_X, m / WORK_Y]. gemm-search.json has the rules that the values must keep.
#define TILE_X (GROUP_X * WORK_X)
#define TILE_Y (GROUP_Y * WORK_Y)
#define ITEMS (GROUP_X * GROUP_Y)
#define ROW_VECTORS (TILE_X / WIDTH)
#define A_LOADS (TILE_Y * DEPTH / ITEMS)
#define B_LOADS (ROW_VECTORS * DEPTH / ITEMS)

#if WIDTH == 4
typedef float4 floats;
#elif WIDTH == 2
typedef float2 floats;
#else
typedef float floats;
#endif

// Reads this work-item's share of the tiles that start at a and b.
void fetch(uint item, int n, int k, global const float* a, global const floats* b, float* a_next,
           floats* b_next) {
#pragma unroll
  for (uint i = 0; i < A_LOADS; i++) {
    uint at = item + i * ITEMS;
    a_next[i] = a[at / DEPTH * k + at % DEPTH];
  }
#pragma unroll
  for (uint i = 0; i < B_LOADS; i++) {
    uint at = item + i * ITEMS;
    b_next[i] = b[at / ROW_VECTORS * (n / WIDTH) + at % ROW_VECTORS];
  }
}

__attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1))) kernel void gemm(int n, int k,
                                                                            global const float* a,
                                                                            global const float* b,
                                                                            global float* c) {
  local float a_tile[DEPTH][TILE_Y + PAD] __attribute__((aligned(16)));
  local floats b_tile[DEPTH][ROW_VECTORS];
  uint x = get_local_id(0);
  uint y = get_local_id(1);
  uint item = y * GROUP_X + x;
  a += get_group_id(1) * TILE_Y * k;
  b += get_group_id(0) * TILE_X;
  c += get_group_id(1) * TILE_Y * n + get_group_id(0) * TILE_X;

  float a_next[A_LOADS];
  floats b_next[B_LOADS];
  floats sums[WORK_Y][WORK_X / WIDTH] = {{0}};
  if (PREFETCH) {
    fetch(item, n, k, a, (global const floats*)b, a_next, b_next);
  }
  for (int start = 0; start < k; start += DEPTH) {
    if (!PREFETCH) {
      fetch(item, n, k, a, (global const floats*)b, a_next, b_next);
    }
#pragma unroll
    for (uint i = 0; i < A_LOADS; i++) {
      uint at = item + i * ITEMS;
      a_tile[at % DEPTH][at / DEPTH] = a_next[i];
    }
#pragma unroll
    for (uint i = 0; i < B_LOADS; i++) {
      uint at = item + i * ITEMS;
      b_tile[at / ROW_VECTORS][at % ROW_VECTORS] = b_next[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    a += DEPTH;
    b += DEPTH * n;
    if (PREFETCH && start + DEPTH < k) {
      fetch(item, n, k, a, (global const floats*)b, a_next, b_next);
    }
#pragma unroll 8
    for (int i = 0; i < DEPTH; i++) {
#pragma unroll
      for (int v = 0; v < WORK_Y; v++) {
#pragma unroll
        for (int u = 0; u < WORK_X / WIDTH; u++) {
          sums[v][u] += a_tile[i][y * WORK_Y + v] * b_tile[i][x + u * GROUP_X];
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int v = 0; v < WORK_Y; v++) {
    global floats* row = (global floats*)(c + (y * WORK_Y + v) * n);
#pragma unroll
    for (int u = 0; u < WORK_X / WIDTH; u++) {
      row[x + u * GROUP_X] = sums[v][u];
    }
  }
}
