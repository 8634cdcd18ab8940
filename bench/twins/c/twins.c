#include "twins.h"

#include <math.h>

void c_saxpy(const float* restrict x, float* restrict y, float a, size_t count) {
  for (size_t i = 0; i < count; ++i) y[i] = a * x[i] + y[i];
}

void c_rms_norm(const float* restrict x, const float* restrict weights, float* restrict out, size_t rows,
                size_t columns, float epsilon) {
  for (size_t row = 0; row < rows; ++row, x += columns, out += columns) {
    float sum = 0;
    for (size_t i = 0; i < columns; ++i) sum += x[i] * x[i];
    const float scale = 1 / sqrtf(sum / columns + epsilon);
    for (size_t i = 0; i < columns; ++i) out[i] = weights[i] * (x[i] * scale);
  }
}

void c_softmax(const float* restrict x, float* restrict out, size_t rows, size_t columns) {
  for (size_t row = 0; row < rows; ++row, x += columns, out += columns) {
    float highest = x[0];
    for (size_t i = 0; i < columns; ++i) highest = x[i] > highest ? x[i] : highest;
    float sum = 0;
    for (size_t i = 0; i < columns; ++i) {
      out[i] = expf(x[i] - highest);
      sum += out[i];
    }
    const float scale = 1 / sum;
    for (size_t i = 0; i < columns; ++i) out[i] *= scale;
  }
}
