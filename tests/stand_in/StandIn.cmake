# The stand-in device: cudart, cuBLAS and cuSPARSE played on the CPU, for tests. Included by cmake/Device.cmake.

if(RHAM_SANITIZE)
  message(FATAL_ERROR "RHAM_CUDA=STAND_IN uses the thread sanitizer's hooks, and so excludes RHAM_SANITIZE")
endif()
enable_language(CXX)
find_package(CUDAToolkit 12.0 REQUIRED) # for its headers

set(stand_in_dir ${CMAKE_CURRENT_LIST_DIR})
file(GLOB stand_in_sources CONFIGURE_DEPENDS ${stand_in_dir}/runtime/*.c)
if(NOT RHAM_HAVE_MPI)
  list(FILTER stand_in_sources EXCLUDE REGEX "_mpi\\.c$")
endif()
add_library(rham_stand_in SHARED ${stand_in_sources})
target_include_directories(rham_stand_in SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(rham_stand_in PRIVATE ${stand_in_dir}/..)
target_compile_definitions(rham_stand_in PRIVATE _GNU_SOURCE)
target_compile_options(rham_stand_in PRIVATE -O2 -Wconversion -fno-semantic-interposition)
target_link_libraries(rham_stand_in PRIVATE rham_warnings m ${CMAKE_DL_LIBS})

target_link_libraries(rham_cuda_runtime INTERFACE rham_stand_in)
target_compile_definitions(rham_cuda_runtime INTERFACE RHAM_HAVE_STAND_IN)
if(RHAM_HAVE_MPI)
  target_link_libraries(rham_stand_in PRIVATE MPI::MPI_C)
  # The linker's --wrap, unlike a second definition, does not depend on the order in which libraries are loaded.
  foreach(call MPI_Isend MPI_Irecv MPI_Wait MPI_Waitall MPI_Allreduce MPI_Bcast MPIX_Query_cuda_support)
    target_link_options(rham_cuda_runtime INTERFACE LINKER:--wrap=${call})
  endforeach()
endif()

# -fsanitize=thread makes the compiler announce every load and store. Its runtime is not linked: the stand-in listens.
function(rham_compile_kernels target)
  foreach(source IN LISTS ARGN)
    string(REGEX MATCH "[^/]*/?[^/]*$" name ${source})
    set_source_files_properties(${source} PROPERTIES LANGUAGE CXX COMPILE_DEFINITIONS STAND_IN_FILE="${name}")
  endforeach()
  set_target_properties(${target} PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON)
  set(flags -O1 -g1 -fsanitize=thread -fno-plt -fno-exceptions -fno-threadsafe-statics -Wno-unknown-pragmas
    "SHELL:-include ${stand_in_dir}/kernel_language.cuh")
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND flags --param=tsan-instrument-func-entry-exit=0)
  else()
    list(APPEND flags "SHELL:-mllvm -tsan-instrument-read-before-write")
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
endfunction()
