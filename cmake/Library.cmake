# Frieze::frieze: the shared library, linked from what the rooms have compiled.

# The rooms that define public symbols go in whole. They bring what they need of the others.
add_library(frieze_library SHARED $<TARGET_OBJECTS:frieze_core> $<TARGET_OBJECTS:frieze_api>
                                  $<TARGET_OBJECTS:frieze_c_api>)
add_library(Frieze::frieze ALIAS frieze_library)
target_link_libraries(frieze_library PRIVATE frieze_api)

file(GLOB headers CONFIGURE_DEPENDS include/frieze/*.h)
target_sources(frieze_library INTERFACE FILE_SET HEADERS BASE_DIRS include FILES ${headers})
# A project in C alone knows no features of C++.
target_compile_features(frieze_library INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)

set(exports ${PROJECT_BINARY_DIR}/exports.map)
configure_file(cmake/exports.map.in ${exports} @ONLY)
target_link_options(frieze_library PRIVATE
                    LINKER:--version-script=${exports},--as-needed,--gc-sections)
# The pool's threads outlive every session, so dlclose must leave their code where it is.
target_link_options(frieze_library PRIVATE LINKER:-z,nodelete)
# SOVERSION follows the C API, whose ABI does not break.
set_target_properties(frieze_library PROPERTIES
  OUTPUT_NAME frieze EXPORT_NAME frieze VERSION ${PROJECT_VERSION} SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports}
  INSTALL_RPATH_USE_LINK_PATH ON)

if(FRIEZE_PRIVATE_LIBRARIES)
  find_package(Protobuf REQUIRED)
  find_package(Snappy REQUIRED)
  set(privatize ${PROJECT_SOURCE_DIR}/cmake/privatize)
  add_custom_command(TARGET frieze_library POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E env READELF=${CMAKE_READELF}
            ${privatize} $<TARGET_FILE:frieze_library>
            $<TARGET_FILE:protobuf::libprotobuf> ${RE2_LIBRARY} $<TARGET_FILE:Snappy::snappy>)
  set_property(TARGET frieze_library APPEND PROPERTY LINK_DEPENDS ${privatize})
  set_property(TARGET frieze_library APPEND PROPERTY BUILD_RPATH $ORIGIN/frieze)
  set_property(TARGET frieze_library APPEND PROPERTY INSTALL_RPATH $ORIGIN/frieze)
endif()
