# cmake -B build && cmake --build build && build/smooth onnx.pbtxt

cmake_minimum_required(VERSION 3.25)
project(Smooth LANGUAGES CXX)

find_package(Frieze 0.1 REQUIRED)

add_executable(smooth smooth.cc)
target_link_libraries(smooth PRIVATE Frieze::frieze)
