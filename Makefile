# pg_gpu builds with PGXS for its paths, installation and test drivers, but compiles with its own rules: the
# compiler and flags that pg_config names are for C, and may not exist on this machine.
#
#   PG_CONFIG    the PostgreSQL to build for
#   NVCC         the CUDA compiler, version 12 or later; empty for the CPU device alone
#   CUDA_ARCHS   compute capabilities that get machine code (every generation); other cards compile the embedded PTX
#   OPTIMIZE     optimisation and debugging flags
#   WERROR=1     warnings are errors
#   BUILD        where objects go
#   PREBUILT=1   install what is in BUILD as it is

# The scripts install what is missing first, so they must start without PostgreSQL or a compiler.
SCRIPTED := demo test test-upstream test-install soak bench lint docs deb dist
ifneq ($(filter $(SCRIPTED),$(MAKECMDGOALS)),)

.PHONY: $(SCRIPTED)
.NOTPARALLEL:
$(filter-out bench,$(SCRIPTED)):
	@scripts/$@.sh
bench:
	@bench/run.sh
%::
	@$(MAKE) --no-print-directory $@
Makefile: ;

else ifdef VPATH

# postgresql-common runs make in a folder for each version. BUILD keeps the versions apart too, and shares the kernels.
all install:
	$(MAKE) -C $(VPATH) VPATH= $@

else

PG_CONFIG ?= pg_config
BUILD ?= build
OPTIMIZE ?= -O2 -g
OLDEST_CAPABILITY := 75
TEST_OUTPUT ?= $(BUILD)/test-output
ifeq ($(origin NVCC),undefined)
NVCC := $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
endif
HOST_CXX := $(CXX)

EXTENSION = pg_gpu
DATA = $(wildcard sql/pg_gpu--*.sql)
REGRESS = $(sort $(basename $(notdir $(wildcard test/sql/*.sql))))
REGRESS_OPTS = --inputdir=test --outputdir=$(TEST_OUTPUT)/regress --load-extension=pg_gpu --encoding=UTF8
ISOLATION = $(sort $(basename $(notdir $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = --inputdir=test --outputdir=$(TEST_OUTPUT)/isolation --load-extension=pg_gpu
REGRESS_PREP = test-output
EXTRA_CLEAN = $(filter-out $(BUILD)/data,$(wildcard $(BUILD)/*))
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PostgreSQL's server development files were not found. Install postgresql-server-dev-15 or later, or set PG_CONFIG)
endif
include $(PGXS)
ifeq ($(filter $(MAJORVERSION),15 16 17 18),)
$(error pg_gpu supports PostgreSQL 15 to 18, and $(PG_CONFIG) is $(MAJORVERSION). Its cache is exact only for the WAL \
	formats of those versions. Set PG_CONFIG to the pg_config of one of them)
endif

CUDA_MAJOR := $(if $(NVCC),$(shell $(NVCC) --version | sed -n 's/.*release \([0-9]*\).*/\1/p'))
WITH_CUDA := $(shell [ "0$(CUDA_MAJOR)" -ge 12 ] && echo yes)
ifdef WITH_CUDA
# The first of each generation that the toolkit knows. Its machine code runs on the rest of that generation.
CUDA_ARCHS ?= $(filter 75 80 90 100 110 120,$(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)))
# nvcc may be a script that starts the real one, so its path says nothing of where its headers are.
CUDA_HEADER := $(realpath $(filter %/cuda.h,$(shell $(NVCC) -M -arch=sm_$(OLDEST_CAPABILITY) -x c++ -include cuda.h /dev/null)))
ifeq ($(CUDA_HEADER),)
$(error $(NVCC) does not find cuda.h. Install the CUDA toolkit's headers, or set NVCC= for the CPU device alone)
endif
CUDA_FLAGS := $(addprefix -isystem ,$(filter-out /usr/include,$(CUDA_HEADER:%/cuda.h=%))) \
	-DPG_GPU_OLDEST_CAPABILITY=$(OLDEST_CAPABILITY)
endif

# Floating point must round as PostgreSQL's does, so no operation is fused.
COMMON_FLAGS := -std=c++20 -I. -fPIC -pthread -fvisibility=hidden -fno-strict-aliasing -fwrapv -ffp-contract=off \
	-Wall -Wextra $(if $(WERROR),-Werror)
# Only these sources see PostgreSQL's headers. An ereport jumps over their frames, so they have no exceptions.
SERVER_INCLUDES := -isystem $(includedir_server) -idirafter $(includedir) -idirafter src/compat
SERVER_FLAGS := $(SERVER_INCLUDES) -fno-exceptions
# Parsing headers is most of the work of compiling or analysing a source, so each of these folders is compiled as one.
SERVER_FOLDERS := $(addprefix src/,planner engine compiler feed cache executor runtime advisor sql plan \
	compiler/regex compiler/kinds) $(patsubst %/,%,$(wildcard src/compiler/kinds/*/)) src
PLAIN_FOLDERS := src/service src/service/steps src/queue
# clang's analyser looks into the sources that a file includes only if it has this name.
JOINED := $(BUILD)/joined/%/UnifiedSource.cpp
JOINED_SOURCES := $(patsubst %,$(JOINED),$(SERVER_FOLDERS) $(PLAIN_FOLDERS))
CUDA_SOURCES := $(wildcard src/device/cuda/*.cpp src/device/cuda/*.S)
CPU_ONLY_PARTS := kernels/host.cpp $(PLAIN_FOLDERS) $(wildcard src/device/*.cpp src/switches/*.cpp)
PLAIN_PARTS := $(if $(WITH_CUDA),$(CUDA_SOURCES) $(filter-out %/no_cuda.cpp,$(CPU_ONLY_PARTS)),$(CPU_ONLY_PARTS))

PLAIN_BUILD := $(BUILD)/plain
SERVER_BUILD := $(BUILD)/pg$(MAJORVERSION)-$(firstword $(shell echo '$(bindir)' | cksum))
PLAIN_OBJECTS := $(PLAIN_PARTS:%=$(PLAIN_BUILD)/%.o)
SERVER_OBJECTS := $(SERVER_FOLDERS:%=$(SERVER_BUILD)/%.o)
UNIT_OBJECTS := $(patsubst %,$(PLAIN_BUILD)/%.o,$(wildcard test/unit/*.cpp))
DRIVER_OBJECTS := $(patsubst %,$(BUILD)/test-driver/%.o,$(wildcard test/driver/*.cpp) kernels/host.cpp)
FUZZ_OBJECTS := $(patsubst %,$(BUILD)/fuzz/%.o,$(wildcard test/fuzz/*.cpp))
THREADS_OBJECTS := $(patsubst %,$(BUILD)/threads/%.o,$(wildcard test/threads/*.cpp) $(CPU_ONLY_PARTS))
LIBRARY := $(SERVER_BUILD)/pg_gpu.so
TEST_LIBRARY := $(BUILD)/test-driver/pg_gpu.so
KERNEL_IMAGE := $(BUILD)/kernels.fatbin
# make deb spells BUILD otherwise, so the lists of what each object depends on must not hold its spelling.
COMPILE = $(HOST_CXX) $(COMMON_FLAGS) $(OPTIMIZE) -MMD -MP -MT '$$(BUILD)/$(@:$(BUILD:./%=%)/%=%)' -c
FROM_JOINED = -o $@ -x c++ - < $<

.PHONY: install-library uninstall-library unit-tests fuzz-tests threads-tests test-driver test-output FORCE
.PHONY: tidy-sources tidy-flags

ifndef PREBUILT
all: $(LIBRARY)
endif
install: install-library
uninstall: uninstall-library

install-library: all
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	$(INSTALL_SHLIB) $(LIBRARY) '$(DESTDIR)$(pkglibdir)/pg_gpu.so'

uninstall-library:
	rm -f '$(DESTDIR)$(pkglibdir)/pg_gpu.so'

# The C++ library is linked in, and hidden, since the server may have loaded an older one.
LINK = $(HOST_CXX) -shared -pthread $(OPTIMIZE) -static-libstdc++ -Wl,--exclude-libs,ALL -o $@ $(filter %.o,$^)
$(LIBRARY): $(PLAIN_OBJECTS) $(SERVER_OBJECTS) $(BUILD)/driver.flags
	$(LINK) -ldl
ifndef WITH_CUDA
	@echo 'NOTE: nvcc 12 or later was not found, so pg_gpu has the CPU device alone. For a GPU, set NVCC.'
endif

# A file that holds a command's output, and is written only when that changes.
remember = @mkdir -p $(@D); $(1) | cmp -s - $@ || $(1) > $@
$(BUILD)/host.flags: FORCE
	$(call remember,echo '$(HOST_CXX) $(OPTIMIZE)')
$(BUILD)/driver.flags: FORCE
	$(call remember,echo '$(CUDA_FLAGS)')
$(BUILD)/cuda.flags: FORCE
	$(call remember,echo '$(NVCC) $(CUDA_ARCHS)')

$(JOINED_SOURCES): $(JOINED): FORCE
	$(call remember,printf '\043include "%s"  // NOLINT\n' $(sort $(wildcard $*/*.cpp)))
# A source that has been deleted may still be among an object's dependencies.
src/%.cpp: ;

$(SERVER_OBJECTS): $(SERVER_BUILD)/%.o: $(JOINED) $(BUILD)/host.flags
	@mkdir -p $(@D)
	$(COMPILE) $(SERVER_FLAGS) $(FROM_JOINED)
$(SERVER_BUILD)/%.cpp.o: %.cpp $(BUILD)/host.flags
	@mkdir -p $(@D)
	$(COMPILE) $(SERVER_FLAGS) -o $@ $<

$(PLAIN_FOLDERS:%=$(PLAIN_BUILD)/%.o): $(PLAIN_BUILD)/%.o: $(JOINED) $(BUILD)/host.flags
	@mkdir -p $(@D)
	$(COMPILE) $(FROM_JOINED)
$(PLAIN_BUILD)/kernels/host.cpp.o: COMMON_FLAGS += -ftree-vectorize -fvect-cost-model=dynamic
$(patsubst %,$(PLAIN_BUILD)/%.o,$(CUDA_SOURCES)) $(DRIVER_OBJECTS): $(BUILD)/driver.flags
$(PLAIN_BUILD)/%.cpp.o: %.cpp $(BUILD)/host.flags
	@mkdir -p $(@D)
	$(COMPILE) $(CUDA_FLAGS) -o $@ $<

$(PLAIN_BUILD)/%.S.o: %.S $(KERNEL_IMAGE)
	@mkdir -p $(@D)
	$(HOST_CXX) -c -DKERNEL_IMAGE='"$(KERNEL_IMAGE)"' -o $@ $<

$(KERNEL_IMAGE): kernels/entry_points.cu $(wildcard kernels/*.h kernels/*/*.h kernels/kinds/*/*.h) $(BUILD)/cuda.flags
	$(NVCC) -std=c++20 -I. -O3 --fmad=false --threads 0 $(if $(WERROR),-Werror all-warnings) -fatbin \
		$(foreach code,compute_$(OLDEST_CAPABILITY) $(CUDA_ARCHS:%=sm_%), \
			-gencode arch=compute_$(OLDEST_CAPABILITY),code=$(code)) -o $@ $<

unit-tests: $(BUILD)/unit_tests
$(BUILD)/unit_tests: $(UNIT_OBJECTS) $(PLAIN_OBJECTS)
	$(HOST_CXX) -pthread $(OPTIMIZE) -o $@ $^ -lgtest_main -lgtest -ldl

# The sanitizers' libraries are linked in, so that the programs run on a machine without them.
$(BUILD)/fuzz/% $(BUILD)/fuzz_tests: SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
$(BUILD)/threads/% $(BUILD)/threads_tests: SANITIZE := -fsanitize=thread
fuzz-tests threads-tests: %-tests: $(BUILD)/%_tests
$(BUILD)/fuzz_tests: $(FUZZ_OBJECTS)
$(BUILD)/threads_tests: $(THREADS_OBJECTS)
$(BUILD)/fuzz_tests $(BUILD)/threads_tests:
	$(HOST_CXX) -pthread $(SANITIZE) -static-libasan -static-libubsan -static-libtsan -o $@ $^ -lgtest_main -lgtest
$(BUILD)/fuzz/%.cpp.o: %.cpp $(BUILD)/host.flags
	@mkdir -p $(@D)
	$(COMPILE) -O1 $(SANITIZE) -o $@ $<
$(BUILD)/threads/%.cpp.o: %.cpp $(BUILD)/host.flags
	@mkdir -p $(@D)
	$(COMPILE) -O1 $(SANITIZE) -DPG_GPU_THREADED_KERNELS -o $@ $<
$(PLAIN_FOLDERS:%=$(BUILD)/threads/%.o): $(BUILD)/threads/%.o: $(JOINED) $(BUILD)/host.flags
	@mkdir -p $(@D)
	$(COMPILE) -O1 $(SANITIZE) -DPG_GPU_THREADED_KERNELS $(FROM_JOINED)

# Most of these need cuda.h, so without CUDA the tests that use them are skipped.
test-driver: $(addprefix $(BUILD)/test-driver/,pg_gpu.so other_scan.so $(if $(WITH_CUDA),libcuda.so.1 spoiler.so hog))
# These two may last have been linked for another server. The first is the library with the tests' switches.
$(TEST_LIBRARY): $(SERVER_OBJECTS) $(filter-out %/shipped.cpp.o,$(PLAIN_OBJECTS)) \
		$(SERVER_BUILD)/test/build/switches.cpp.o FORCE
	@mkdir -p $(@D)
	$(LINK) -ldl
$(BUILD)/test-driver/other_scan.so: $(SERVER_BUILD)/test/modules/other_scan.cpp.o FORCE
	@mkdir -p $(@D)
	$(HOST_CXX) -shared -Wl,--as-needed -o $@ $<
$(BUILD)/test-driver/spoiler.so: $(BUILD)/test-driver/test/card/spoiler.cpp.o
	$(HOST_CXX) -shared -Wl,--as-needed -o $@ $^
$(BUILD)/test-driver/hog: $(BUILD)/test-driver/test/card/hog.cpp.o $(PLAIN_OBJECTS)
	$(HOST_CXX) -pthread -static-libstdc++ -o $@ $^ -ldl
$(BUILD)/test-driver/libcuda.so.1: $(DRIVER_OBJECTS)
	$(LINK)
$(BUILD)/test-driver/%.cpp.o: %.cpp $(BUILD)/host.flags
	@mkdir -p $(@D)
	$(COMPILE) $(CUDA_FLAGS) -DPG_GPU_EMULATED_WARP -o $@ $<

# Not every test driver can be told where the expected files are, but each looks beside its output.
test-output:
	@for suite in regress isolation; do \
		mkdir -p $(TEST_OUTPUT)/$$suite && ln -sfn $(CURDIR)/expected $(TEST_OUTPUT)/$$suite/expected; done

# clang-tidy finds an unused using-declaration only in the file that it is given, so those with one are also read alone.
tidy-sources: JOINED_PARTS = $(wildcard $(addsuffix /*.cpp,$(SERVER_FOLDERS) $(PLAIN_FOLDERS)))
tidy-sources: $(JOINED_SOURCES)
	@printf '%s\n' $^ $(filter-out $(JOINED_PARTS),$(shell find src kernels test -name '*.cpp')) \
		$(shell grep -lE '\busing [[:alnum:]_:]+;' $(JOINED_PARTS))
tidy-flags:
	@echo $(COMMON_FLAGS) $(CUDA_FLAGS) $(SERVER_INCLUDES)

-include $(patsubst %.o,%.d,$(PLAIN_OBJECTS) $(SERVER_OBJECTS) $(UNIT_OBJECTS) $(DRIVER_OBJECTS) $(FUZZ_OBJECTS) \
	$(THREADS_OBJECTS)) $(wildcard $(BUILD)/test-driver/test/card/*.d $(SERVER_BUILD)/test/*/*.d)

endif
