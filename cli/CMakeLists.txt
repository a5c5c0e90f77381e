find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# All but main() is a library, which the Python package holds too.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
add_library(frieze_command OBJECT ${sources})
target_link_libraries(frieze_command PUBLIC frieze_api frieze_server
  PRIVATE absl::str_format absl::strings absl::time CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(flags.cc PROPERTIES
                            COMPILE_DEFINITIONS FRIEZE_VERSION="${PROJECT_VERSION}")

add_executable(frieze_cli main.cc)
target_link_libraries(frieze_cli PRIVATE frieze_command)
set_target_properties(frieze_cli PROPERTIES OUTPUT_NAME frieze
                                            RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(FRIEZE_STATIC_PROGRAM)
  # The program then maps one file in place of some forty, which is a sixth of the memory that a
  # small model needs. The archives come first, so the shared libraries that rooms name are dropped.
  get_target_property(abseil absl::status LOCATION)
  cmake_path(GET abseil PARENT_PATH libraries)
  file(GLOB archives ${libraries}/libabsl_*.a ${libraries}/libprotobuf.a ${libraries}/libre2.a)
  set(rooms server api loaders passes runtime ops kernels inference core proto)
  list(TRANSFORM rooms REPLACE "(.+)" "$<TARGET_FILE:frieze_\\1>")
  target_link_libraries(frieze_cli PRIVATE -Wl,--start-group ${rooms} ${archives} -Wl,--end-group)
  target_link_options(frieze_cli PRIVATE -Wl,--as-needed,--gc-sections)
  # Sorted by name, the kernels of other instruction sets lie on pages that are never read. Packed
  # relocations need a C library that reads them, so the test must run.
  if(NOT CMAKE_CROSSCOMPILING)
    include(CheckSourceRuns)
    set(CMAKE_REQUIRED_LINK_OPTIONS "LINKER:--sort-section=name,-z,pack-relative-relocs")
    check_source_runs(CXX "int main() {}" FRIEZE_CAN_COMPACT)
    if(FRIEZE_CAN_COMPACT)
      target_link_options(frieze_cli PRIVATE ${CMAKE_REQUIRED_LINK_OPTIONS})
    endif()
  endif()
endif()
