# Each test is a function in the script `run`. All but the last two use what the first installs.
set(installed abi exports program cpp_example custom_op_example c_example c_only_project
              plugin own_protobuf other_protobuf)
foreach(test install ${installed} deb fetch_content)
  add_test(NAME package.${test}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${test})
  set_tests_properties(package.${test} PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS}")
endforeach()

list(TRANSFORM installed PREPEND package.)
set_tests_properties(package.install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(${installed} PROPERTIES FIXTURES_REQUIRED installed)
# Both write the build folder's list of installed files.
set_tests_properties(package.install package.deb PROPERTIES RESOURCE_LOCK manifest)
