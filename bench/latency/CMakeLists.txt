find_package(CLI11 REQUIRED)

add_executable(galvan-latency main.cpp timing.cpp launches.cpp compiles.cpp cuda_peers.cpp opencl_peer.cpp)
target_link_libraries(galvan-latency PRIVATE galvan::galvan CLI11::CLI11 fmt::fmt-header-only ${CMAKE_DL_LIBS})

# NVIDIA's libraries are opened at run time, so that the program also runs without them.
if(TARGET CUDA::nvrtc)
  target_link_libraries(galvan-latency PRIVATE CUDA::toolkit)
  set_property(SOURCE cuda_peers.cpp PROPERTY COMPILE_DEFINITIONS "GALVAN_NVRTC=\"${CUDA_nvrtc_LIBRARY}\"")
endif()
if(TARGET OpenCL::OpenCL AND EXISTS ${OpenCL_INCLUDE_DIR}/CL/opencl.hpp)
  target_link_libraries(galvan-latency PRIVATE OpenCL::OpenCL)
  set_property(SOURCE opencl_peer.cpp PROPERTY COMPILE_DEFINITIONS GALVAN_OPENCL)
endif()
