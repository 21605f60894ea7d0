# The `rham` command.

# Printing results, and this process among the others; the benchmarks use these too.
add_library(rham_reporting STATIC rham/process.c rham/report.c)
target_include_directories(rham_reporting INTERFACE rham)
target_link_libraries(rham_reporting PUBLIC rham::rham rham_warnings m)
target_compile_options(rham_reporting PUBLIC -Wconversion)
if(RHAM_HAVE_MPI)
  target_link_libraries(rham_reporting PRIVATE MPI::MPI_C)
  target_compile_definitions(rham_reporting PRIVATE RHAM_HAVE_MPI)
endif()

file(GLOB sources CONFIGURE_DEPENDS rham/*.c)
list(FILTER sources EXCLUDE REGEX "/(process|report|solver_petsc|solver_nopetsc)\\.c$")
add_executable(rham_command ${sources})
set_target_properties(rham_command PROPERTIES OUTPUT_NAME rham)
target_link_libraries(rham_command PRIVATE rham_reporting)
if(RHAM_HAVE_PETSC)
  target_sources(rham_command PRIVATE rham/solver_petsc.c)
  target_link_libraries(rham_command PRIVATE rham::petsc)
  target_compile_definitions(rham_command PRIVATE RHAM_HAVE_PETSC)
else()
  target_sources(rham_command PRIVATE rham/solver_nopetsc.c)
endif()
