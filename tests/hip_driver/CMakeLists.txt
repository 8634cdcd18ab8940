# The test program links a stand-in under HIP's name, so that is the one Galvan finds.
add_library(hip_stand_in SHARED stand_in.cpp code_object.cpp)
target_link_libraries(hip_stand_in PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(hip_stand_in PRIVATE -O0)
set_target_properties(hip_stand_in PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 6
                                              LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(hip_driver_test driver_test.cpp code_objects_test.cpp)
target_link_libraries(hip_driver_test PRIVATE galvan_test_support hip_stand_in)
target_compile_options(hip_driver_test PRIVATE -O0)
add_test(NAME hip_driver COMMAND hip_driver_test --gtest_brief=1 --gtest_filter=-*SavedKernels*)
add_test(NAME hip_code_objects COMMAND hip_driver_test --gtest_brief=1 --gtest_filter=*SavedKernels*)
set_tests_properties(hip_code_objects PROPERTIES TIMEOUT 1200)
galvan_use_saved_kernels(hip_code_objects)
