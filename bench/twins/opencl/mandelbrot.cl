kernel void mandelbrot(global uint* restrict steps, uint side, uint limit) {
  const uint2 at = (uint2)(get_global_id(0), get_global_id(1));
  const float2 c = convert_float2(at) * (3.0f / side) - (float2)(2.0f, 1.5f);
  float2 z = 0;
  uint step = 0;
  while (step < limit && z.x * z.x + z.y * z.y < 4) {
    z = (float2)(z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y);
    ++step;
  }
  steps[at.y * side + at.x] = step;
}
