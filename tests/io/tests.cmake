# The files for ParaView: their bytes on any number of ranks, and what VTK's own reader makes of them.

rham_add_test_program(io ${CMAKE_CURRENT_LIST_DIR}/test_vtk_mpi.c)

set(RHAM_TEST_PYTHON "" CACHE FILEPATH "A Python with the packages of tests/requirements.txt; empty: the one found")
set(vtk_python ${RHAM_TEST_PYTHON})
if(NOT vtk_python AND Python3_FOUND)
  set(vtk_python $<TARGET_FILE:Python3::Interpreter>)
endif()
if(NOT vtk_python)
  rham_skip_without_python(io.reader)
  return()
endif()

add_executable(write_vtk_samples ${CMAKE_CURRENT_LIST_DIR}/write_vtk_samples.c)
target_link_libraries(write_vtk_samples PRIVATE rham_test_support)
set_target_properties(write_vtk_samples PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(read_samples ${vtk_python} -B ${CMAKE_CURRENT_LIST_DIR}/test_reader.py)
rham_add_test(io.reader 1 ${read_samples} $<TARGET_FILE:write_vtk_samples>)
if(RHAM_HAVE_MPI)
  rham_add_test(io.reader.4 1 ${read_samples} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:write_vtk_samples>)
  set_property(TEST io.reader.4 APPEND PROPERTY LABELS mpi many_ranks)
endif()
