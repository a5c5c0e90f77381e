frieze_room(c_api PRIVATE frieze_api)
set_source_files_properties(border.cc PROPERTIES
                            COMPILE_DEFINITIONS FRIEZE_VERSION="${PROJECT_VERSION}")
