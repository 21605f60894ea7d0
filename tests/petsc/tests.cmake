# The adapter's objects are linked to the static library, as a process must not hold two copies of librham.
if(RHAM_HAVE_PETSC)
  rham_add_test_program(petsc ${CMAKE_CURRENT_LIST_DIR}/test_adapter_mpi.c rham_petsc_objects)
else()
  add_test(NAME petsc COMMAND sh -c "echo 'skipped: this build has no PETSc (option RHAM_PETSC)'; exit 77")
  set_tests_properties(petsc PROPERTIES SKIP_RETURN_CODE 77)
endif()
