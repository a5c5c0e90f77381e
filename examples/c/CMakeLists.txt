# cmake -B build && cmake --build build && build/life ../life.pbtxt
#
# Or without CMake: cc life.c -o life $(pkg-config --cflags --libs frieze)

cmake_minimum_required(VERSION 3.25)
project(Life LANGUAGES C)

find_package(Frieze 0.1 REQUIRED)

add_executable(life life.c)
target_link_libraries(life PRIVATE Frieze::frieze)
