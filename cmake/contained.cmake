# Has the linker send the allocations of `target` through the hooks that count a compilation's memory.
function(galvan_count_allocations target)
  set(hooks ${PROJECT_SOURCE_DIR}/src/support/contained/allocation_hooks.cpp)
  file(STRINGS ${hooks} symbols REGEX "^GALVAN_WRAP")
  list(TRANSFORM symbols REPLACE "^GALVAN_WRAP\\(\"([^\"]+)\".*" "LINKER:--wrap=\\1")
  target_link_options(${target} PRIVATE ${symbols})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${hooks})
endfunction()
