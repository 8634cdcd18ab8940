SIMDGROUPS_OF_32
kernel void rms_norm(global const T* restrict x, global const T* restrict weights, global T* restrict out,
                     uint columns, float epsilon) {
  const uint row = get_group_id(0);
  const uint tid = get_local_id(0);
  const uint lane = get_sub_group_local_id();
  const uint simdgroup = get_sub_group_id();
  const uint simdgroups = get_num_sub_groups();
  local float partial[32];
  local float scale;

  const uint first = tid * reads;
  x += (size_t)row * columns + first;
  out += (size_t)row * columns + first;
  weights += first;

  float values[reads];
  if (first + reads <= columns) {
    for (int i = 0; i < reads; ++i) values[i] = widen(x[i]);
  } else {
    for (int i = 0; i < reads; ++i) values[i] = first + i < columns ? widen(x[i]) : 0.0f;
  }

  float sum = 0;
  for (int i = 0; i < reads; ++i) sum += values[i] * values[i];
  sum = sub_group_reduce_add(sum);
  if (lane == 0) partial[simdgroup] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);

#ifdef POCL_DEVICE_ADDRESS_BITS
  // PoCL's result is wrong unless all subgroups call the function.
  sum = sub_group_reduce_add(lane < simdgroups ? partial[lane] : 0.0f);
  if (tid == 0) scale = rsqrt(sum / columns + epsilon);
#else
  if (simdgroup == 0) {
    sum = sub_group_reduce_add(lane < simdgroups ? partial[lane] : 0.0f);
    if (lane == 0) scale = rsqrt(sum / columns + epsilon);
  }
#endif
  barrier(CLK_LOCAL_MEM_FENCE);

  if (first + reads <= columns) {
    for (int i = 0; i < reads; ++i) store(&out[i], widen(weights[i]) * (values[i] * scale));
  } else {
    for (int i = 0; i < reads; ++i) {
      if (first + i < columns) store(&out[i], widen(weights[i]) * (values[i] * scale));
    }
  }
}
