# frieze._native, which holds the whole engine and the program.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(frieze_python NB_DOMAIN frieze NB_SUPPRESS_WARNINGS PROTECT_STACK ${sources})
target_compile_options(nanobind-static-ps PRIVATE -w)
target_link_libraries(frieze_python PRIVATE frieze_command Python::NumPy)
# Debian's python3-numpy puts an older NumPy's headers among Python's own.
target_include_directories(frieze_python SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_compile_definitions(frieze_python PRIVATE NPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION)
set_source_files_properties(native/module.cc PROPERTIES
                            COMPILE_DEFINITIONS FRIEZE_VERSION="${PROJECT_VERSION}")

set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: PyInit__native; local: *; };\n")
target_link_options(frieze_python PRIVATE LINKER:--version-script=${exports},--as-needed)

# With links to the Python sources beside it, site/ is a package that needs no installing.
set(package ${CMAKE_CURRENT_BINARY_DIR}/site/frieze)
set_target_properties(frieze_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                      INSTALL_RPATH $ORIGIN/frieze INSTALL_RPATH_USE_LINK_PATH ON
                      BUILD_WITH_INSTALL_RPATH ON)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/frieze frieze/*)
list(REMOVE_ITEM modules __pycache__)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/frieze/${module} ${package}/${module} SYMBOLIC)
endforeach()

# As libfrieze does, it has its own copies of the libraries that TensorFlow also brings.
find_package(Protobuf REQUIRED)
find_package(Snappy REQUIRED)
add_custom_command(TARGET frieze_python POST_BUILD VERBATIM
  COMMAND ${CMAKE_COMMAND} -E env READELF=${CMAKE_READELF}
          ${PROJECT_SOURCE_DIR}/cmake/privatize $<TARGET_FILE:frieze_python>
          $<TARGET_FILE:protobuf::libprotobuf> ${RE2_LIBRARY} $<TARGET_FILE:Snappy::snappy>)

if(SKBUILD)
  install(TARGETS frieze_python DESTINATION frieze)
  install(DIRECTORY ${package}/frieze DESTINATION frieze OPTIONAL)
  # The notices of the libraries that a wheel holds, where Debian keeps them.
  foreach(library libabsl-dev libbz2-1.0 libcli11-dev libeigen3-dev libhwy-dev libjpeg62-turbo
                  libpng-dev libprotobuf-dev libre2-dev libsnappy-dev libssl3 libzip-dev
                  nlohmann-json3-dev libcpp-httplib-dev libbrotli1)
    file(REAL_PATH /usr/share/doc/${library}/copyright notice)
    install(FILES ${notice} OPTIONAL DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME ${library})
  endforeach()
endif()

if(FRIEZE_BUILD_TESTS)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest --quiet
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_test(NAME conformance COMMAND ${Python_EXECUTABLE} tests/conformance/run_conformance.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python conformance PROPERTIES
                       ENVIRONMENT
    "PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR}/site;FRIEZE=$<TARGET_FILE:frieze_cli>")
endif()
