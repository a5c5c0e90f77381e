# pip has this read before all else. It cannot install system packages, so this names all those that
# are missing at once, where find_package would stop at the first and not know its package.

# Debian's name for each, and a header or a program that it brings.
set(headers
    libabsl-dev:absl/status/status.h libcli11-dev:CLI/CLI.hpp libeigen3-dev:Eigen/Core
    libhwy-dev:hwy/highway.h libjpeg-dev:jpeglib.h libpng-dev:png.h
    libprotobuf-dev:google/protobuf/message.h libre2-dev:re2/re2.h libsnappy-dev:snappy.h
    libzip-dev:zip.h nlohmann-json3-dev:nlohmann/json.hpp libcpp-httplib-dev:httplib.h
    zlib1g-dev:zlib.h)
set(programs pkg-config:pkg-config protobuf-compiler:protoc)

set(missing)
foreach(need ${headers} ${programs})
  string(REGEX MATCH "(.+):(.+)" need ${need})
  unset(found)
  if(need IN_LIST headers)
    find_path(found ${CMAKE_MATCH_2} PATH_SUFFIXES eigen3 NO_CACHE)
  else()
    find_program(found ${CMAKE_MATCH_2} NO_CACHE)
  endif()
  if(NOT found)
    list(APPEND missing ${CMAKE_MATCH_1})
  endif()
endforeach()

find_package(Python QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_Development.Module_FOUND)
  list(APPEND missing python3-dev)
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Frieze needs system packages that are missing. On Debian or Ubuntu, run:\n"
                      " apt-get install ${missing}\n")
endif()
