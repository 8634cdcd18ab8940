SIMDGROUPS_OF_32
kernel void softmax(global const T* restrict x, global T* restrict out, uint columns) {
  const uint row = get_group_id(0);
  const uint tid = get_local_id(0);
  const uint lane = get_sub_group_local_id();
  const uint simdgroup = get_sub_group_id();
  const uint simdgroups = get_num_sub_groups();
  local float maxima[32];
  local float sums[32];

  const uint first = tid * reads;
  x += (size_t)row * columns + first;
  out += (size_t)row * columns + first;

  float values[reads];
  if (first + reads <= columns) {
    for (int i = 0; i < reads; ++i) values[i] = widen(x[i]);
  } else {
    for (int i = 0; i < reads; ++i) values[i] = first + i < columns ? widen(x[i]) : -INFINITY;
  }

  float highest = values[0];
  for (int i = 1; i < reads; ++i) highest = fmax(highest, values[i]);
  highest = sub_group_reduce_max(highest);
  if (lane == 0) maxima[simdgroup] = highest;
  barrier(CLK_LOCAL_MEM_FENCE);
  highest = sub_group_reduce_max(lane < simdgroups ? maxima[lane] : -INFINITY);

  float sum = 0;
  for (int i = 0; i < reads; ++i) {
    values[i] = native_exp(values[i] - highest);
    sum += values[i];
  }
  sum = sub_group_reduce_add(sum);
  if (lane == 0) sums[simdgroup] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  const float scale = 1 / sub_group_reduce_add(lane < simdgroups ? sums[lane] : 0.0f);

  if (first + reads <= columns) {
    for (int i = 0; i < reads; ++i) store(&out[i], values[i] * scale);
  } else {
    for (int i = 0; i < reads; ++i) {
      if (first + i < columns) store(&out[i], values[i] * scale);
    }
  }
}
