cmake_minimum_required(VERSION 3.25)
project(ProtobufHost LANGUAGES CXX)

find_package(Frieze REQUIRED)
find_package(Protobuf REQUIRED)

add_executable(host host.cc onnx.proto)
protobuf_generate(TARGET host)
target_include_directories(host PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(host PRIVATE Frieze::frieze protobuf::libprotobuf)
set_target_properties(host PROPERTIES ENABLE_EXPORTS ON)
