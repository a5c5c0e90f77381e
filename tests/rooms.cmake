# Holds every #include to the table of rooms in docs/architecture.md.
#
#   cmake -P tests/rooms.cmake

cmake_minimum_required(VERSION 3.25)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)

# Each kind of header, as a pattern for its name.
set(public "frieze/[a-z_]+\\.h$")
set(vocabulary "frieze/(dtype|error|export|tensor|value)\\.h$")
set(protobuf "google/protobuf/|frieze/.*\\.pb\\.h$")
set(highway "hwy/")
set(core "core/|${vocabulary}")
set(standard "[a-z_]+$|std[a-z]+\\.h$")
# What is not ours, and is not kept to one room, may be included anywhere but in include/.
set(guarded "(frieze|proto|core|inference|kernels|ops|loaders|passes|runtime|api|c_api|cli|tests)/")
string(APPEND guarded "|server/|python/|\\.\\./|${protobuf}|${highway}")

# What each room may include, besides itself.
set(rooms include core inference kernels ops loaders passes runtime api c_api server cli python)
set(include_may "${public}|${standard}")
set(core_may "${vocabulary}")
set(inference_may "${core}")
set(kernels_may "${core}|${highway}")
set(ops_may "${core}|inference/|kernels/")
set(loaders_may "${core}|ops/|${protobuf}")
set(passes_may "${core}|inference/|ops/")
set(runtime_may "${core}|inference/")
set(api_may "${public}|(core|inference|kernels|ops|loaders|passes|runtime)/")
set(c_api_may "${public}")
set(tooling "${public}|api/(batching|cost|elements|front_end|neighbours|report_json|tooling)\\.h$")
set(server_may "${tooling}")
set(cli_may "${tooling}|server/(server|settings)\\.h$")
set(python_may "${tooling}|api/nearest\\.h$|cli/command\\.h$|core/dtypes\\.h$")

# An op's header is read by the loaders and the passes, so it must bring neither the solver nor the
# loops with it. Of kernels/ it may reach only plain attributes, which need nothing from core/.
set(op_header_may "${core}|ops/|kernels/")
set(attributes_may "${vocabulary}|kernels/")

# The names that `file` includes.
function(read_includes file result)
  set(directive "^[ \t]*#[ \t]*include[ \t]*[\"<]([^\">]+)[\">].*")
  file(STRINGS ${root}/${file} names REGEX "${directive}")
  list(TRANSFORM names REPLACE "${directive}" "\\1")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

function(hold file allowed why)
  read_includes(${file} names)
  list(FILTER names EXCLUDE REGEX "^(${allowed})")
  if(NOT file MATCHES "^include/")
    list(FILTER names INCLUDE REGEX "^(${guarded})")
  endif()
  foreach(name ${names})
    message(SEND_ERROR "${file} may not include ${name}${why}")
  endforeach()
endfunction()

# Holds `header`, and all that it reaches, to what the header of `op` may bring.
function(hold_reach op header)
  if(header MATCHES "^kernels/")
    hold(${header} "${attributes_may}" ", or else ${op} may not reach it")
  else()
    hold(${header} "${op_header_may}" ", since an op is declared in ${op}")
  endif()
  read_includes(${header} names)
  list(FILTER names INCLUDE REGEX "^(ops|kernels)/")
  foreach(name ${names})
    hold_reach(${op} ${name})
  endforeach()
endfunction()

foreach(room ${rooms})
  file(GLOB_RECURSE files RELATIVE ${root} ${root}/${room}/*.h ${root}/${room}/*.cc)
  if(NOT files)
    message(SEND_ERROR "${room}/ has no sources")
  endif()
  foreach(file ${files})
    hold(${file} "${room}/|${${room}_may}" "")
    file(STRINGS ${root}/${file} rules REGEX "void Rules\\(Solver")
    if(rules AND file MATCHES "^ops/.*\\.h$")
      hold_reach(${file} ${file})
    endif()
  endforeach()
endforeach()
