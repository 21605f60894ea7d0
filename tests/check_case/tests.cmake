# check_case links the shared library and sees only the public headers, as a user's program does.
file(GLOB check_case_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_executable(check_case ${check_case_sources})
target_link_libraries(check_case PRIVATE rham rham_warnings m)
if(RHAM_HAVE_MPI)
  target_compile_definitions(check_case PRIVATE CHECK_CASE_MPI)
  target_link_libraries(check_case PRIVATE MPI::MPI_C)
endif()

file(GLOB reference_cases CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/reference/*.case)
rham_add_test(check_case.reference 1 $<TARGET_FILE:check_case> ${reference_cases})
foreach(ranks 2 3 4)
  rham_add_test(check_case.reference.${ranks} ${ranks} $<TARGET_FILE:check_case> ${reference_cases})
endforeach()
# No grid of 5 ranks fits 2 x 3 x 1 cells, so one stays idle.
rham_add_test(check_case.idle_rank 5 $<TARGET_FILE:check_case>
  ${CMAKE_CURRENT_SOURCE_DIR}/reference/derham-cuboid-dirichlet.case)
rham_add_test(check_case.faults 1 sh ${CMAKE_CURRENT_LIST_DIR}/faults.sh $<TARGET_FILE:check_case>
  ${CMAKE_CURRENT_SOURCE_DIR}/reference)
