# SPDX-License-Identifier: GPL-2.0
# "make help" lists the targets; Documentation/internals/testing.md has the details.

O ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build

# O means something else to kbuild, so sub-makes get only what they are given.
MAKEOVERRIDES :=
MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:

.PHONY: all
all: programs module

include userspace/build.mk
include selftests/build.mk
include selftests/fuzz/build.mk

# Kbuild writes beside the sources, so each kernel gets a tree of links to them.
KERNEL_RELEASE = $(shell cut -s -d'"' -f2 $(KDIR)/include/generated/utsrelease.h)
MODULE_TREE ?= $(abspath $(O))/kbuild/$(KERNEL_RELEASE)

# $(call kbuild,TREE,SOURCES)
kbuild = $(Q)mkdir -p $(1) && exec 9<$(1) && flock 9 && \
	find $(1) -xtype l -delete && \
	cp -rsf $(abspath $(wildcard $(2))) $(1) && \
	$(MAKE) -C $(KDIR) M=$(1) $(if $(Q),,V=1) $(KBUILD_FLAGS) modules

.PHONY: module module-tree
module-tree:
	+$(call kbuild,$(MODULE_TREE),Kbuild module include)

# What the programs lack is said before the module's build can bury it.
module-tree: | $(if $(filter all install,$(or $(MAKECMDGOALS),all)),libraries)

ifneq ($(wildcard $(KDIR)/Makefile),)
module: module-tree
	$(Q)cp $(MODULE_TREE)/sprof.ko sprof.ko
else ifeq ($(origin KDIR),file)
module: programs
	@echo "The programs are in $(O)/bin. sprof.ko was not built: there are no headers"
	@echo "for the running kernel. Install them (on Debian: sudo apt install"
	@echo "linux-headers-$$(uname -r)), or pass KDIR=FOLDER."
	@echo "'make demo' needs neither: it runs sprof in a guest."
else
module: programs
	$(error KDIR=$(KDIR) holds no kernel headers)
endif

include userspace/packaging/install.mk

TEST_PLANS := test-ci test-full test-host test-guest test-debug test-local

.PHONY: test $(TEST_PLANS) test-python test-install
test:
	@selftests/run quick
$(TEST_PLANS): test-%:
	@selftests/run $*
test-python:
	@pythons=$$(selftests/vm/fetch pythons) && PYTHONS=$$(echo "$$pythons"/3*/bin/python) \
		TESTS='host/python exact/python profile/python' selftests/run plain: newest:
test-install:
	@selftests/install/run

.PHONY: stress
stress:
	@selftests/stress/run

.PHONY: lint format
lint:
	@selftests/lint/run $(FILES)
format:
	@selftests/lint/run --format $(FILES)

.PHONY: bench
bench:
	@selftests/vm/packages build guest bench
	@selftests/bench/run

.PHONY: fuzz coverage
fuzz coverage:
	@selftests/$@/run

# CMD reaches the guest's shell as it was typed: make must not expand it.
override CMD := $(value CMD)
export CMD

.PHONY: demo shell
demo:
	@selftests/vm/demo
shell:
	@selftests/vm/demo --shell

.PHONY: clean
clean:
	rm -rf $(addprefix $(O)/,amd64 arm64 asan bin coverage deb dist fuzz install kbuild kmod lib lint \
		logs obj portable selftests stage tools vm workloads) sprof.ko

define HELP
Build
  all         sprof.ko and the programs (the default)   KDIR=HEADERS
  programs    only the programs and libcprof, into $(O)/bin and lib
  module      only sprof.ko
  clean       remove what was built

Install
  install     the programs, libcprof, manual and module PREFIX=/usr/local DESTDIR=
  uninstall   remove them, given the same variables
  deb         the packages sprof and sprof-dkms, into $(O)/deb
  portable    static profile and sprofalyze, in a tarball in $(O)/portable
  dist        a tarball of the source, into $(O)/dist

Try, in a QEMU guest
  demo        profile a command and print the report    CMD='COMMAND'
  shell       a root shell, with the module loaded

Check
  test        the host tests, and the core in one guest TESTS= CASES= V=1
  test-ci     what CI adds: sanitizers, other kernels, a short debug run
  test-full   test-host, test-guest and that debug run
  test-host   tests that need no module                 BUILDS='plain asan'
  test-guest  all other tests, on every stock kernel    KERNELS=newest
  test-debug  the same, on a kernel with KASAN and lockdep
  test-python each release of Python; needs micromamba
  test-local  the same here, with sprof.ko loaded
  test-install  install the packages in a clean Debian, and use them in a guest
  stress      record under storms, on 4 CPUs            STRESS_SECONDS=120 SEED=
  lint        style and static checks                   FILES= CHECKS=
  format      lay out the C sources                     FILES=
  fuzz        fuzz each parser, under ASan and UBSan    FUZZERS= FUZZ_SECONDS=60
  coverage    the lines of userspace that tests run     TESTS= CASES=
  bench       measure the cost of profiling, beside perf's and uftrace's

O=FOLDER builds elsewhere; V=1 shows commands. deb and the targets under Try
and Check install the Debian packages that they need. See
Documentation/guide/install.md and Documentation/internals/testing.md.
endef

.PHONY: help
help:
	@:$(info $(HELP))
