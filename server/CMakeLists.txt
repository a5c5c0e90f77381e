find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# cpp-httplib describes itself to CMake, but Debian's package only to pkg-config.
find_package(httplib QUIET CONFIG)
if(NOT httplib_FOUND)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
  add_library(httplib::httplib ALIAS PkgConfig::httplib)
endif()

frieze_room(server USES api PUBLIC absl::strings nlohmann_json::nlohmann_json
                            PRIVATE absl::time httplib::httplib ZLIB::ZLIB)
set_source_files_properties(open_inference_metadata.cc PROPERTIES
                            COMPILE_DEFINITIONS FRIEZE_VERSION="${PROJECT_VERSION}")
