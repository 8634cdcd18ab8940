kernel void tree_sum(global const float* restrict x, global float* restrict sums) {
  const size_t i = get_global_id(0);
  const uint tid = get_local_id(0);
  const uint group = get_group_id(0);
  const uint size = get_local_size(0);
  local float tree[256];
  tree[tid] = x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint step = size / 2; step > 0; step /= 2) {
    if (tid < step) tree[tid] += tree[tid + step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (tid == 0) sums[group] = tree[0];
}
