# SPDX-License-Identifier: GPL-2.0
twins.flags := -ffunction-sections
twins.libs := $(if $(shell command -v ld.gold),-fuse-ld=gold,-fuse-ld=lld) -Wl,--icf=all
ifeq ($(shell command -v ld.gold || command -v ld.lld),)
WORKLOAD_SRCS := $(filter-out %/twins.c,$(WORKLOAD_SRCS))
endif
