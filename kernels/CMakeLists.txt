find_package(hwy REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)

frieze_room(kernels USES core PUBLIC hwy::hwy PRIVATE Eigen3::Eigen JPEG::JPEG PNG::PNG)

# A kernel that Highway compiles for several targets includes its own file again, so it is alone.
set_target_properties(frieze_kernels PROPERTIES UNITY_BUILD OFF)

# Each Highway target compiles every kernel again, so only AVX-512, AVX2, NEON and the portable
# fallback are kept. SVE could not be had anyway: tiles are arrays of vectors, which it forbids.
# It is these that are listed, since most releases of Highway add targets. The bit after HWY_NEON is
# what later ones call NEON without AES.
target_compile_definitions(frieze_kernels PUBLIC
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_NEON|2*HWY_NEON|HWY_EMU128|HWY_SCALAR))")
# NEON is part of 64-bit Arm, so nothing is left to choose at run time. Unless told so,
# Highway asks for the AES instructions, with pragmas that GCC omits from implicit constructors.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  target_compile_definitions(frieze_kernels PUBLIC TOOLCHAIN_MISS_SYS_AUXV_H)
  # GCC's first scheduling pass, which x86 lacks, hoists so many loads that a tile's sums spill.
  set_source_files_properties(tiles.cc PROPERTIES
                              COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
endif()
target_compile_options(frieze_kernels PRIVATE $<$<CONFIG:Release>:-O3> -fno-math-errno)
# So that a linker can put the functions of each instruction set together.
target_compile_options(frieze_kernels PRIVATE -ffunction-sections)

# Eigen's decompositions are rarely run, and take minutes to optimise fully.
set_source_files_properties(linalg.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

# With a check on each access, one unrolled kernel would take a quarter of an hour to optimise.
if(CMAKE_CXX_FLAGS MATCHES "sanitize=address")
  target_compile_options(frieze_kernels PRIVATE -O0 -fno-sanitize=fuzzer-no-link)
endif()
