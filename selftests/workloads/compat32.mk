# SPDX-License-Identifier: GPL-2.0
ifeq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
WORKLOAD_SRCS := $(filter-out %/compat32.c,$(WORKLOAD_SRCS))
endif

compat32.flags := -m32 -static -nostdlib -ffreestanding -fno-pie \
	-fno-stack-protector -fno-omit-frame-pointer
