// Breadth-first search, one level a round. The edges of node i are
// targets[first[i]] to targets[first[i + 1] - 1]. A distance of -1 means not reached.
kernel void expand(global const int* first, global const int* targets, global int* distance,
                   global const int* level, global int* changed) {
  size_t node = get_global_id(0);
  // Atomic, because other work-items set distances while this one reads its own.
  if (atomic_add(&distance[node], 0) != *level) {
    return;
  }
  for (int edge = first[node]; edge < first[node + 1]; edge++) {
    if (atomic_cmpxchg(&distance[targets[edge]], -1, *level + 1) == -1) {
      atomic_xchg(changed, 1);
    }
  }
}

kernel void advance(global int* level) { *level += 1; }
