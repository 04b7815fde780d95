# SPDX-License-Identifier: GPL-2.0
# One program from every linker and compiler that is installed. The names must
# fit a thread's: 15 characters.
linked.outputs := ln-lto ln-no-id ln-wide
ln-lto.flags := -flto
ln-no-id.flags := -Wl,--build-id=none
ln-wide.flags := -DWIDE

define linked_by
linked.outputs += ln-$(1)-pie ln-$(1)-fixed ln-$(1)-static ln-$(1)-shared libln-$(1).so
ln-$(1)-pie.flags := -fuse-ld=$(1) -gdwarf-5 -rdynamic -fno-toplevel-reorder -z now
ln-$(1)-fixed.flags := -fuse-ld=$(1) -gdwarf-4 -fno-pie -no-pie
ln-$(1)-static.flags := -fuse-ld=$(1) -static
ln-$(1)-shared.flags := -fuse-ld=$(1) -DONLY_MAIN
ln-$(1)-shared.libs := -lln-$(1) -Xlinker -rpath='$$$$ORIGIN'
ln-$(1)-shared.needs := libln-$(1).so
libln-$(1).so.flags := -fuse-ld=$(1) -DNO_MAIN
endef

$(foreach linker,bfd gold lld mold, \
	$(if $(shell command -v ld.$(linker)),$(eval $(call linked_by,$(linker)))))

ifneq ($(shell command -v clang),)
linked.outputs += ln-clang-4 ln-clang-5
ln-clang-4.flags := -gdwarf-4
ln-clang-5.flags := -gdwarf-5
$(O)/workloads/ln-clang-%: CC := clang
endif
