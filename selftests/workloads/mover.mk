# SPDX-License-Identifier: GPL-2.0
mover.flags := -fno-toplevel-reorder
ifneq ($(shell command -v ld.lld),)
ifeq ($(filter aarch64-%,$(shell $(CC) -dumpmachine)),)
mover.variants := mover-lld
mover-lld.flags := -fno-toplevel-reorder -fuse-ld=lld
endif
endif
