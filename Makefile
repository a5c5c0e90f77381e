# Thin wrappers over the CMake presets. On Debian, each first installs the packages that it lacks.
#
#   make             the program, as build/release/frieze
#   make demo        check and run the two models in examples/
#   make test        all tests; FRIEZE_CASES=FOLDER:FOLDER adds folders of recorded cases
#   make wheel       the Python package, with the libraries that it needs, in build/dist
#   make test-wheel  the Python tests on that wheel, installed in a fresh environment
#   make test-tsan   the tests of the public API, under ThreadSanitizer
#   make test-arm    the kernels' tests, built for 64-bit Arm and run under QEMU
#   make sanitize    the unit tests, under AddressSanitizer and UndefinedBehaviorSanitizer
#   make fuzz        each fuzzer, for FUZZ_SECONDS; FUZZERS="onnx server" picks among them
#   make bench       time the kernels, and race the peers; or only bench-kernels, or bench-race
#   make lint        clang-format, clang-tidy, ruff and mypy
#   make clean       remove what was built

PRESET ?= release
FUZZ_SECONDS ?= 900
FRIEZE := build/$(PRESET)/frieze
CONFIGURE := cmake --preset $(PRESET) --log-level=WARNING
BUILD := cmake --build --preset $(PRESET)
# Also the Python package, which is left in build/PRESET/python/site for PYTHONPATH.
CONFIGURE_ALL := $(CONFIGURE) -DFRIEZE_BUILD_PYTHON=ON -DPython_EXECUTABLE=$$(tools/python-env)/bin/python
CTEST := ctest --parallel $(shell getconf _NPROCESSORS_ONLN) --progress

.PHONY: all demo test wheel test-wheel test-tsan test-arm sanitize fuzz bench bench-kernels \
        bench-race lint clean
.NOTPARALLEL:

all:
	@tools/install-packages build
	$(CONFIGURE)
	$(BUILD) --target frieze_cli

demo: all
	@examples/demo $(FRIEZE)

test:
	@tools/install-packages build python test
	$(CONFIGURE_ALL)
	$(BUILD)
	$(CTEST) --preset $(PRESET)

wheel:
	@tools/install-packages build python
	tools/wheel build/dist

test-wheel: wheel
	tools/test-wheel build/dist/*.whl

# ThreadSanitizer cannot follow a forked child that starts a thread, so that one test is left out.
test-tsan:
	@tools/install-packages build test
	cmake --preset threads --log-level=WARNING
	cmake --build --preset threads --target api_test
	build/threads/tests/api_test --gtest_brief=1 --gtest_filter='-*ForkedChild'

# QEMU 7.2 itself aborts when a forked child starts a thread, so that one test is left out.
test-arm:
	@tools/install-packages build arm
	@tools/fetch-arm-libraries build/arm/libraries
	cmake --preset arm --log-level=WARNING
	cmake --build --preset arm
	$(CTEST) --preset arm --exclude-regex WorkInAForkedChild

sanitize:
	@tools/install-packages build test sanitize
	cmake --preset sanitize --log-level=WARNING
	cmake --build --preset sanitize --target unit_tests
	$(CTEST) --preset sanitize

fuzz:
	@tools/install-packages build python sanitize
	cmake --preset fuzz --log-level=WARNING
	cmake --build --preset fuzz --target fuzzers loaders_test
	tests/fuzz/run build/fuzz $(FUZZ_SECONDS) $(FUZZERS)

bench: bench-kernels bench-race

bench-kernels:
	@tools/install-packages build bench
	$(CONFIGURE)
	$(BUILD) --target kernels_bench
	build/$(PRESET)/bench/kernels_bench

# bench/run says what BENCH_PYTHON and BENCH_CASES do.
bench-race: all
	@tools/install-packages bench
	bench/run --program $(FRIEZE) $(BENCH_FLAGS)

# clang-tidy needs the headers that protoc writes.
lint:
	@tools/install-packages build python bench lint
	$(CONFIGURE_ALL)
	$(BUILD) --target frieze_proto
	tools/lint build/$(PRESET)

clean:
	rm -rf build
