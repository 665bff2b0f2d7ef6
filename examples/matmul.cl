// c = a * b, where a is m x k and b is k x n. Each work-group computes one tile of c from tiles
// of a and b in local memory. Launch over [n, m], each rounded up to a multiple of TILE.
#ifndef TILE
#define TILE 16
#endif

__attribute__((reqd_work_group_size(TILE, TILE, 1))) kernel void matmul(int m, int n, int k,
                                                                        global const float* a,
                                                                        global const float* b,
                                                                        global float* c) {
  local float a_tile[TILE][TILE];
  local float b_tile[TILE][TILE];
  int column = get_global_id(0);
  int row = get_global_id(1);
  int x = get_local_id(0);
  int y = get_local_id(1);

  float sum = 0;
  for (int start = 0; start < k; start += TILE) {
    a_tile[y][x] = row < m && start + x < k ? a[(size_t)row * k + start + x] : 0;
    b_tile[y][x] = column < n && start + y < k ? b[(size_t)(start + y) * n + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < TILE; i++) {
      sum += a_tile[y][i] * b_tile[i][x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m && column < n) {
    c[(size_t)row * n + column] = sum;
  }
}
