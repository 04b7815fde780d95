# SPDX-License-Identifier: GPL-2.0
# What only arm64 has, or has differently.

ifeq ($(filter aarch64-%,$(shell $(CC) -dumpmachine)),)
WORKLOAD_SRCS := $(filter-out %/links.c,$(WORKLOAD_SRCS))
else
WORKLOAD_SRCS += selftests/host/elf/calls.c
calls.outputs := calls-signed calls-bare
calls-signed.flags := -fno-builtin -mbranch-protection=pac-ret+leaf+b-key
calls-bare.flags := -fno-builtin -mbranch-protection=standard -g0 -Wl,-z,now \
	-fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables
links.flags := -fno-builtin -mbranch-protection=standard
# The cross tools are only GCC, for C, and its own linker.
ifneq ($(shell uname -m),aarch64)
WORKLOAD_SRCS := $(filter-out %.cc %/jumper.c %/linked.c %/twins.c,$(WORKLOAD_SRCS))
endif
endif
