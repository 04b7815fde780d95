# SPDX-License-Identifier: GPL-2.0
ifeq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
WORKLOAD_SRCS := $(filter-out %/hops.c,$(WORKLOAD_SRCS))
endif

hops.variants := hops-now hops-ibt
hops.flags := -fno-builtin -Wl,-z,lazy
hops-now.flags := -fno-builtin -Wl,-z,now -fno-omit-frame-pointer
hops-ibt.flags := -fno-builtin -fcf-protection -Wl,-z,ibtplt,-z,lazy
