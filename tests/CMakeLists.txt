find_package(GTest REQUIRED)
include(GoogleTest)

# Tests are many and run for moments, so the time to compile them is what counts.
add_compile_options(-O0 $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=fuzzer-no-link>)

# Those that need neither the shared library nor the program.
add_custom_target(unit_tests)

# frieze_tests(FOLDER library...) makes the program FOLDER_test from the sources in tests/FOLDER.
function(frieze_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  set(label whole)
  if(NOT folder MATCHES "^(c_api|cli)$")
    set(label unit)
    add_dependencies(unit_tests ${folder}_test)
  endif()
  gtest_discover_tests(${folder}_test TEST_PREFIX ${folder}. DISCOVERY_MODE PRE_TEST
                       PROPERTIES LABELS ${label}
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

frieze_tests(core frieze_core)
frieze_tests(kernels frieze_kernels)
if(FRIEZE_KERNELS_ONLY)
  return()
endif()

# So that those kernel tests which do not visit each instruction set themselves meet them all too.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  foreach(isa avx2 portable)
    add_test(NAME kernels.${isa} COMMAND kernels_test)
    set_tests_properties(kernels.${isa} PROPERTIES ENVIRONMENT FRIEZE_MAX_ISA=${isa})
  endforeach()
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC frieze_api frieze_loaders frieze_passes frieze_runtime
                                   GTest::gmock)

frieze_tests(inference test_support)
frieze_tests(ops test_support)
frieze_tests(passes test_support)
frieze_tests(runtime test_support)
frieze_tests(loaders frieze_loaders test_support)
frieze_tests(api test_support)
target_sources(api_test PRIVATE loaders/model_text.cc)

# Against the shared library, as its users have it.
frieze_tests(c_api Frieze::frieze)
add_subdirectory(package)
add_subdirectory(typed)

find_package(nlohmann_json REQUIRED)
frieze_tests(cli frieze_api absl::str_format absl::strings nlohmann_json::nlohmann_json)
add_dependencies(cli_test frieze_cli)
target_compile_definitions(cli_test PRIVATE FRIEZE_PROGRAM="$<TARGET_FILE:frieze_cli>")

add_subdirectory(cases)
add_subdirectory(fuzz)
add_test(NAME rooms COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/rooms.cmake)
