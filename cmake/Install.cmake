# `cmake --install`: the libraries, headers and command, a CMake package and pkg-config files. The tree can be moved.

if(RHAM_CUDA STREQUAL "STAND_IN")
  install(CODE [[message(FATAL_ERROR "A build with RHAM_CUDA=STAND_IN is for tests, and is never installed.")]])
  return()
endif()

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rham)
set(generated ${PROJECT_BINARY_DIR}/package)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# Each finds its neighbours, and the MPI, PETSc and CUDA that it was built with.
function(rham_set_install_rpath target path)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${path}")
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

function(rham_install_library target name)
  rham_set_install_rpath(${target} "")
  install(TARGETS ${target} EXPORT ${name}-targets)
  install(EXPORT ${name}-targets NAMESPACE rham:: DESTINATION ${package_dir})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name}.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

rham_install_library(rham rham)
set(left_out)
if(RHAM_HAVE_PETSC)
  rham_install_library(rham_petsc rham-petsc)
else()
  list(APPEND left_out PATTERN petsc.h EXCLUDE)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/rham TYPE INCLUDE ${left_out})

if(TARGET rham_command)
  rham_set_install_rpath(rham_command ${bin_to_lib})
  install(TARGETS rham_command)
endif()

configure_file(${CMAKE_CURRENT_LIST_DIR}/rham-config.cmake.in ${generated}/rham-config.cmake @ONLY)
write_basic_package_version_file(${generated}/rham-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/rham-config.cmake ${generated}/rham-config-version.cmake DESTINATION ${package_dir})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
