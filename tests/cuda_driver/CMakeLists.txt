# The test program links a stand-in under the NVIDIA driver's name, so that is the one Galvan finds.
add_library(cuda_stand_in SHARED stand_in.cpp)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                               LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(cuda_driver_test driver_test.cpp overlap_test.cpp sanitized_test.cpp stray_reports_test.cpp)
target_link_libraries(cuda_driver_test PRIVATE galvan_test_support cuda_stand_in)
target_compile_options(cuda_driver_test PRIVATE -O0)
add_test(NAME cuda_driver COMMAND cuda_driver_test --gtest_brief=1)

add_library(cuda_old_stand_in SHARED old_stand_in.cpp)
set_target_properties(cuda_old_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                                   LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/old)
add_test(NAME cuda_old_driver COMMAND galvan_cli devices)
set_tests_properties(cuda_old_driver PROPERTIES ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/old
                                                PASS_REGULAR_EXPRESSION "supports CUDA 11.4")
