enum { rows_per_simdgroup = 4 };

SIMDGROUPS_OF_32
kernel void matvec_q4(global const uint* restrict weights, global const Half* restrict scales,
                      global const float* restrict x, global float* restrict out, uint columns) {
  const uint group = get_group_id(0);
  const uint lane = get_sub_group_local_id();
  const uint simdgroup = get_sub_group_id();
  const uint simdgroups = get_num_sub_groups();
  const uint first_row = (group * simdgroups + simdgroup) * rows_per_simdgroup;
  const uint words = columns / 8;
  weights += (size_t)first_row * words;
  scales += (size_t)first_row * words / 4;

  float sums[rows_per_simdgroup] = {0};
  for (uint word = lane; word < words; word += 32) {
    float inputs[8];
    float total = 0;
    for (int i = 0; i < 8; ++i) {
      inputs[i] = x[word * 8 + i];
      total += inputs[i];
    }
    for (uint row = 0; row < rows_per_simdgroup; ++row) {
      const uint packed = weights[row * words + word];
      float sum = -8 * total;
      for (int i = 0; i < 8; ++i) sum += inputs[i] * (packed >> 4 * i & 15);
      sums[row] += sum * widen(scales[(row * words + word) / 4]);
    }
  }
  for (uint row = 0; row < rows_per_simdgroup; ++row) {
    const float sum = sub_group_reduce_add(sums[row]);
    if (lane == 0) out[first_row + row] = sum;
  }
}
