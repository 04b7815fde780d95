# SPDX-License-Identifier: GPL-2.0
ifeq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
WORKLOAD_SRCS := $(filter-out %/caller32.c,$(WORKLOAD_SRCS))
endif

# The 64-bit asm/ headers serve both widths.
caller32.flags := -m32 -static -nostdlib -ffreestanding -fno-pie \
	-fno-stack-protector -Iinclude/uapi -idirafter /usr/include/x86_64-linux-gnu

$(O)/workloads/caller32: include/uapi/linux/sprof.h selftests/module/support/layout.h
