// Solves a * x = b, where a is n x n, by Gaussian elimination with partial pivoting. For each
// column t, run pivot and then eliminate. Then run substitute for each t, from the last to the
// first. A singular matrix gives infinities or NaN.
#define GROUP 256

// One work-group finds the row with the largest value in column t, and exchanges it with row t.
__attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel void pivot(global float* a,
                                                                     global float* b, uint n,
                                                                     uint t) {
  local float sizes[GROUP];
  local uint rows[GROUP];
  uint lane = get_local_id(0);
  sizes[lane] = 0;
  rows[lane] = t;
  for (size_t row = t + lane; row < n; row += GROUP) {
    float size = fabs(a[row * n + t]);
    if (size > sizes[lane]) {
      sizes[lane] = size;
      rows[lane] = row;
    }
  }
  for (uint stride = GROUP / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < stride && sizes[lane + stride] > sizes[lane]) {
      sizes[lane] = sizes[lane + stride];
      rows[lane] = rows[lane + stride];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  // b serves as column n.
  size_t best = rows[0];
  for (size_t column = t + lane; column <= n; column += GROUP) {
    global float* upper = column < n ? &a[(size_t)t * n + column] : &b[t];
    global float* lower = column < n ? &a[best * n + column] : &b[best];
    float value = *upper;
    *upper = *lower;
    *lower = value;
  }
}

// Launch over at least [n - t, n - t - 1]. Column t is only read, so it keeps its values.
kernel void eliminate(global float* a, global float* b, uint n, uint t) {
  size_t column = t + 1 + get_global_id(0);
  size_t row = t + 1 + get_global_id(1);
  if (row < n && column <= n) {
    global const float* top = &a[(size_t)t * n];
    float factor = a[row * n + t] / top[t];
    if (column < n) {
      a[row * n + column] -= factor * top[column];
    } else {
      b[row] -= factor * b[t];
    }
  }
}

// Launch over at least t + 1.
kernel void substitute(global const float* a, global float* b, global float* x, uint n, uint t) {
  size_t row = get_global_id(0);
  float solved = b[t] / a[(size_t)t * n + t];
  if (row < t) {
    b[row] -= a[row * n + t] * solved;
  } else if (row == t) {
    x[t] = solved;
  }
}
