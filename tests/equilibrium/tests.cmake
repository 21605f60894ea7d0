file(GLOB programs CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/test_*.c)
foreach(source IN LISTS programs)
  rham_add_test_program(equilibrium ${source})
endforeach()

# A locale with a decimal comma, made here since few machines have one installed. Without it that one test is skipped.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
if(NOT EXISTS ${locales})
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND localedef -i de_DE -f ISO-8859-1 ${locales}/de_DE OUTPUT_QUIET ERROR_QUIET)
endif()
set_property(TEST equilibrium.geqdsk APPEND PROPERTY ENVIRONMENT LOCPATH=${locales})
