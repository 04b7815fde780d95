# SPDX-License-Identifier: GPL-2.0
# The programs. Every folder but cmd/ goes into one archive; a program is
# cmd/NAME/*.c, the files directly in cmd/, and what it needs from the archive.

O ?= build
VERSION := 0.1.0
PKGS := glib-2.0 jansson libdw libelf libzstd zlib

CFLAGS ?= -O2 -g
SPROF_CPPFLAGS = -D_GNU_SOURCE -DSPROF_VERSION='"$(VERSION)"' \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -Iuserspace -Iinclude -Iinclude/uapi \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PKGS)))
SPROF_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes \
	-Wstrict-prototypes -Wno-unused-parameter $(SANITIZE)
SPROF_LIBS = -Wl,--as-needed $(shell pkg-config --libs $(PKGS)) -liberty -lm

# $(call quiet,TAG) starts a command: a short line stands for it unless V=1.
Q := $(if $(filter 1,$(V)),,@)
quiet = $(if $(Q),@printf '  %-7s %s\n' $(1) $@;)

LIB_SRCS := $(filter-out userspace/cmd/%,$(wildcard userspace/*/*.c userspace/*/*/*.c))
CMD_SRCS := $(wildcard userspace/cmd/*.c userspace/cmd/*/*.c)
PROGRAMS := $(patsubst userspace/cmd/%/,$(O)/bin/%,$(wildcard userspace/cmd/*/))
objects = $(patsubst userspace/%.c,$(O)/obj/%.o,$(1))

# A folder may add libraries to PKGS, and rules for what it generates or embeds.
include $(wildcard userspace/*/build.mk)

$(O)/obj/%.o: userspace/%.c userspace/build.mk | libraries
	@mkdir -p $(@D)
	$(call quiet,CC) $(CC) $(SPROF_CPPFLAGS) $(CPPFLAGS) $(SPROF_CFLAGS) \
		$(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/obj/libsprof.a: $(call objects,$(LIB_SRCS))
	@rm -f $@
	$(call quiet,AR) $(AR) rcs $@ $^

.SECONDEXPANSION:
$(PROGRAMS): $(O)/bin/%: \
		$$(call objects,$$(wildcard userspace/cmd/$$*/*.c userspace/cmd/*.c)) \
		$(O)/obj/libsprof.a
	@mkdir -p $(@D)
	$(call quiet,LD) $(CC) $(SPROF_CFLAGS) $(CFLAGS) $(LDFLAGS) \
		-o $@ $^ $(SPROF_LIBS)

.PHONY: programs libraries
programs: $(PROGRAMS)

# One clear message, in place of a compiler error for every file.
libraries:
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' userspace/packaging/needs $(PKGS)

-include $(patsubst %.o,%.d,$(call objects,$(LIB_SRCS) $(CMD_SRCS)))
