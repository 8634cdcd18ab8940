enum { head_size = 128, per_lane = head_size / 32, simdgroups = 32 };

SIMDGROUPS_OF_32
kernel void attention(global const Half* restrict queries, global const Half* restrict keys,
                      global const Half* restrict values, global float* restrict out, uint length,
                      float scale) {
  const uint head = get_group_id(0);
  const uint lane = get_sub_group_local_id();
  const uint simdgroup = get_sub_group_id();
  local float maxima[simdgroups];
  local float totals[simdgroups];
  local float exchange[simdgroups][32];

  const size_t start = ((size_t)head * length + simdgroup) * head_size + lane * per_lane;
  keys += start;
  values += start;

  float query[per_lane];
  float sums[per_lane] = {0};
  for (uint i = 0; i < per_lane; ++i) query[i] = scale * widen(queries[head * head_size + lane * per_lane + i]);

  float highest = -INFINITY;
  float total = 0;
  for (uint key = simdgroup; key < length; key += simdgroups) {
    float score = 0;
    for (uint i = 0; i < per_lane; ++i) score += query[i] * widen(keys[i]);
    score = sub_group_reduce_add(score);

    const float new_highest = fmax(highest, score);
    const float decay = native_exp(highest - new_highest);
    const float weight = native_exp(score - new_highest);
    highest = new_highest;
    total = total * decay + weight;
    for (uint i = 0; i < per_lane; ++i) sums[i] = sums[i] * decay + weight * widen(values[i]);
    keys += simdgroups * head_size;
    values += simdgroups * head_size;
  }

  if (lane == 0) {
    maxima[simdgroup] = highest;
    totals[simdgroup] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const float decay = native_exp(maxima[lane] - sub_group_reduce_max(maxima[lane]));
  total = sub_group_reduce_add(totals[lane] * decay);

  for (uint i = 0; i < per_lane; ++i) {
    exchange[lane][simdgroup] = sums[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    const float sum = sub_group_reduce_add(exchange[simdgroup][lane] * decay);
    if (lane == 0) out[head * head_size + simdgroup * per_lane + i] = sum / total;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
