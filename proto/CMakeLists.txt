find_package(Protobuf REQUIRED)

file(GLOB schemas CONFIGURE_DEPENDS frieze/*.proto)
add_library(frieze_proto STATIC ${schemas})
protobuf_generate(TARGET frieze_proto IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(frieze_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(frieze_proto PUBLIC protobuf::libprotobuf)
set_target_properties(frieze_proto PROPERTIES UNITY_BUILD OFF)
# The generated code is long, and parses no faster for more optimisation.
target_compile_options(frieze_proto PRIVATE -w $<$<NOT:$<CONFIG:Debug>>:-O1>)
