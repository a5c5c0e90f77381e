find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

frieze_room(server USES api PUBLIC absl::strings nlohmann_json::nlohmann_json
                            PRIVATE absl::time PkgConfig::httplib ZLIB::ZLIB)
set_source_files_properties(open_inference_metadata.cc PROPERTIES
                            COMPILE_DEFINITIONS FRIEZE_VERSION="${PROJECT_VERSION}")
