# A host, in C alone, that builds Frieze as a part of itself and sees that it is a good guest.

cmake_minimum_required(VERSION 3.25)
project(Host LANGUAGES C)
enable_testing()

include(FetchContent)
FetchContent_Declare(Frieze SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
FetchContent_MakeAvailable(Frieze)

add_executable(life ${frieze_SOURCE_DIR}/examples/c/life.c no_inner_headers.c)
target_link_libraries(life PRIVATE Frieze::frieze)

foreach(setting CMAKE_BUILD_TYPE CMAKE_CXX_STANDARD CMAKE_POSITION_INDEPENDENT_CODE FRIEZE_INSTALL)
  if(${setting})
    message(SEND_ERROR "${setting} became ${${setting}}")
  endif()
endforeach()

get_target_property(options life COMPILE_OPTIONS)
if(options)
  message(SEND_ERROR "the host is compiled with ${options}")
endif()

foreach(target frieze_cli core_test kernels_bench)
  if(TARGET ${target})
    message(SEND_ERROR "the host has the target ${target}")
  endif()
endforeach()
