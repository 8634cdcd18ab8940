#pragma once

#include <stddef.h>

// Plain C, which is built with -O3 -march=native -ffast-math.
#ifdef __cplusplus
extern "C" {
#endif

void c_saxpy(const float* x, float* y, float a, size_t count);
void c_rms_norm(const float* x, const float* weights, float* out, size_t rows, size_t columns, float epsilon);
void c_softmax(const float* x, float* out, size_t rows, size_t columns);

#ifdef __cplusplus
}
#endif
