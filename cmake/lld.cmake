# lld takes the process for its own. So Galvan links copies of its archives, in which the calls that would disturb
# the process lead to src/codegen/amdgpu/link.cpp.

# Links `target` with a copy of `archive`. Each further argument is SYMBOL=REPLACEMENT.
function(galvan_link_redirected target archive)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/${archive})
  list(TRANSFORM ARGN PREPEND --redefine-sym= OUTPUT_VARIABLE options)
  add_custom_command(
    OUTPUT ${copy}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy ${options} ${LLVM_LIBRARY_DIR}/${archive} ${copy}
    DEPENDS ${LLVM_LIBRARY_DIR}/${archive}
    COMMENT "Adapting ${archive}")
  target_sources(${target} PRIVATE ${copy})
  target_link_libraries(${target} PRIVATE ${copy})
endfunction()

function(galvan_add_lld target)
  if(NOT EXISTS ${LLVM_LIBRARY_DIR}/liblldELF.a)
    message(FATAL_ERROR "lld's libraries are not in ${LLVM_LIBRARY_DIR}. Debian has them in liblld-22-dev.")
  endif()

  # It registers every target of LLVM's and resets LLVM's options, while other threads may be compiling.
  execute_process(COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-nm --undefined-only ${LLVM_LIBRARY_DIR}/liblldELF.a
                  OUTPUT_VARIABLE undefined ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "LLVMInitialize[A-Za-z0-9]+" skipped "${undefined}")
  list(APPEND skipped _ZN4llvm2cl25ResetAllOptionOccurrencesEv)
  list(REMOVE_DUPLICATES skipped)
  list(TRANSFORM skipped APPEND =galvan_lld_skip)
  # It works on files, and for the output's sake LLVM installs signal handlers.
  galvan_link_redirected(${target} liblldELF.a ${skipped}
    _ZN4llvm12MemoryBuffer7getFileERKNS_5TwineEbbbSt8optionalINS_5AlignEE=galvan_lld_open_input
    _ZN4llvm16FileOutputBuffer6createENS_9StringRefEmj=galvan_lld_open_output)
  # This is its first step towards exit(), after a fatal error.
  galvan_link_redirected(${target} liblldCommon.a _ZN4llvm20CrashRecoveryContext12throwIfCrashEi=galvan_lld_leave)
endfunction()
