kernel void stencil(global const float* restrict in, global float* restrict out, uint side) {
  const size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  const size_t plane = side * side;
  const size_t i = z * plane + y * side + x;
  if (x == 0 || y == 0 || z == 0 || x == side - 1 || y == side - 1 || z == side - 1) {
    out[i] = in[i];
    return;
  }
  const float around = in[i - 1] + in[i + 1] + in[i - side] + in[i + side] + in[i - plane] + in[i + plane];
  out[i] = 0.4f * in[i] + 0.1f * around;
}
