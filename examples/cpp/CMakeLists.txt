# cmake -B build && cmake --build build && build/read_digits ../digits.onnx ../strip.txt

cmake_minimum_required(VERSION 3.25)
project(ReadDigits LANGUAGES CXX)

find_package(Frieze 0.1 REQUIRED)

add_executable(read_digits read_digits.cc)
target_link_libraries(read_digits PRIVATE Frieze::frieze)
