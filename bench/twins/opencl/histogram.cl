kernel void histogram(global const uchar* restrict bytes, global atomic_uint* restrict bins, uint count) {
  const uint tid = get_local_id(0);
  local atomic_uint counts[256];
  atomic_store_explicit(&counts[tid], 0, memory_order_relaxed, memory_scope_work_group);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
    atomic_fetch_add_explicit(&counts[bytes[i]], 1, memory_order_relaxed, memory_scope_work_group);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint total = atomic_load_explicit(&counts[tid], memory_order_relaxed, memory_scope_work_group);
  atomic_fetch_add_explicit(&bins[tid], total, memory_order_relaxed, memory_scope_device);
}
