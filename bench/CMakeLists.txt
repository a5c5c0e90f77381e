find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(kernels_bench EXCLUDE_FROM_ALL kernels.cc limits.cc)
  target_link_libraries(kernels_bench PRIVATE frieze_api frieze_kernels frieze_runtime
                                              benchmark::benchmark)
endif()
