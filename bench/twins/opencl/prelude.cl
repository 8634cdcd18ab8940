// Goes before each twin. The twins are the Metal kernels, line for line in OpenCL C.
#define SIMDGROUPS_OF_32 __attribute__((intel_reqd_sub_group_size(32)))
#define OVERLOADED static inline __attribute__((overloadable))

enum { reads = 4 };

// PoCL has no arithmetic on halves, only vload_half and vstore_half.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half Half;
OVERLOADED float widen(Half value) { return value; }
OVERLOADED void store(global Half* place, float value) { *place = value; }
#else
typedef ushort Half;
OVERLOADED float widen(Half bits) { return vload_half(0, (private const half*)&bits); }
OVERLOADED void store(global Half* place, float value) { vstore_half(value, 0, (global half*)place); }
#endif
OVERLOADED float widen(float value) { return value; }
OVERLOADED void store(global float* place, float value) { *place = value; }
