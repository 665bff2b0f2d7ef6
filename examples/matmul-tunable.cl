// c = a * b, where a is m x k and b is k x n, with three things to tune:
//   GROUP  a work-group is GROUP x GROUP work-items
//   WORK   each work-item computes WORK x WORK values of c
//   DEPTH  how much of k is in local memory at a time
// Launch over [n / WORK, m / WORK], each rounded up to a multiple of GROUP.
#ifndef GROUP
#define GROUP 16
#endif
#ifndef WORK
#define WORK 1
#endif
#ifndef DEPTH
#define DEPTH 16
#endif
#define TILE (GROUP * WORK)

__attribute__((reqd_work_group_size(GROUP, GROUP, 1))) kernel void matmul(int m, int n, int k,
                                                                          global const float* a,
                                                                          global const float* b,
                                                                          global float* c) {
  // The spare column puts the values of one row of a into different banks.
  local float a_tile[DEPTH][TILE + 1];
  local float b_tile[DEPTH][TILE];
  int x = get_local_id(0);
  int y = get_local_id(1);
  int left = get_group_id(0) * TILE;
  int top = get_group_id(1) * TILE;

  float sums[WORK][WORK] = {{0}};
  for (int start = 0; start < k; start += DEPTH) {
    for (uint i = y * GROUP + x; i < TILE * DEPTH; i += GROUP * GROUP) {
      int row = top + i / DEPTH;
      int along = start + i % DEPTH;
      a_tile[i % DEPTH][i / DEPTH] = row < m && along < k ? a[(size_t)row * k + along] : 0;
      int column = left + i % TILE;
      int down = start + i / TILE;
      b_tile[i / TILE][i % TILE] = column < n && down < k ? b[(size_t)down * n + column] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < DEPTH; i++) {
#pragma unroll
      for (int v = 0; v < WORK; v++) {
#pragma unroll
        for (int u = 0; u < WORK; u++) {
          sums[v][u] += a_tile[i][y + v * GROUP] * b_tile[i][x + u * GROUP];
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
#pragma unroll
  for (int v = 0; v < WORK; v++) {
#pragma unroll
    for (int u = 0; u < WORK; u++) {
      int row = top + y + v * GROUP;
      int column = left + x + u * GROUP;
      if (row < m && column < n) {
        c[(size_t)row * n + column] = sums[v][u];
      }
    }
  }
}
