cmake_minimum_required(VERSION 3.25)
project(Frieze VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "An inference engine for frozen TensorFlow and ONNX models")

option(FRIEZE_BUILD_PYTHON "Build the Python package" OFF)
option(FRIEZE_BUILD_TESTS "Build the tests" OFF)
option(FRIEZE_KERNELS_ONLY "Build only the core and the kernels, which need few libraries" OFF)
option(FRIEZE_STATIC_PROGRAM "Link protobuf, abseil and RE2 into the program" OFF)
option(FRIEZE_PRIVATE_LIBRARIES "Give libfrieze its own copies of protobuf, RE2 and Snappy" ON)
option(FRIEZE_INSTALL "Install the library, its headers and the program" ${PROJECT_IS_TOP_LEVEL})
option(FRIEZE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Rooms.cmake)

find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

add_subdirectory(core)
add_subdirectory(kernels)
if(NOT FRIEZE_KERNELS_ONLY)
  foreach(room proto inference ops loaders passes runtime api c_api)
    add_subdirectory(${room})
  endforeach()
  if(PROJECT_IS_TOP_LEVEL)
    add_subdirectory(server)
    add_subdirectory(cli)
    add_subdirectory(bench)
  endif()

  # These rooms are long and run once, and their code is much of a small model's memory.
  foreach(room loaders passes command)
    if(TARGET frieze_${room})
      target_compile_options(frieze_${room} PRIVATE $<$<CONFIG:Release>:-Os>)
    endif()
  endforeach()

  include(cmake/Library.cmake)
  if(FRIEZE_INSTALL)
    include(cmake/Install.cmake)
  endif()
endif()

if(FRIEZE_BUILD_TESTS AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(tests)
endif()

if(FRIEZE_BUILD_PYTHON)
  add_subdirectory(python)
endif()
