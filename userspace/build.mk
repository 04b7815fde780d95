# SPDX-License-Identifier: GPL-2.0
# The programs. Every folder but cmd/ goes into one archive; a program is
# cmd/NAME/*.c, the files directly in cmd/, and what it needs from the archive.

O ?= build
VERSION := 0.1.0
PKGS := glib-2.0 jansson libdw libelf libzstd zlib

CFLAGS ?= -O2 -g
SPROF_CPPFLAGS = -D_GNU_SOURCE -DSPROF_VERSION='"$(VERSION)"' \
	-Iuserspace -Iinclude -Iinclude/uapi \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PKGS)))
SPROF_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes \
	-Wstrict-prototypes -Wno-unused-parameter $(SANITIZE)
SPROF_LIBS = -Wl,--as-needed $(shell pkg-config --libs $(PKGS)) -liberty -lm

LIB_SRCS := $(filter-out userspace/cmd/%,$(wildcard userspace/*/*.c))
CMD_SRCS := $(wildcard userspace/cmd/*.c userspace/cmd/*/*.c)
PROGRAMS := $(patsubst userspace/cmd/%/,$(O)/bin/%,$(wildcard userspace/cmd/*/))
objects = $(patsubst userspace/%.c,$(O)/obj/%.o,$(1))

$(O)/obj/%.o: userspace/%.c userspace/build.mk
	@mkdir -p $(@D)
	$(CC) $(SPROF_CPPFLAGS) $(CPPFLAGS) $(SPROF_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/obj/libsprof.a: $(call objects,$(LIB_SRCS))
	@rm -f $@
	$(AR) rcs $@ $^

.SECONDEXPANSION:
$(PROGRAMS): $(O)/bin/%: \
		$$(call objects,$$(wildcard userspace/cmd/$$*/*.c userspace/cmd/*.c)) \
		$(O)/obj/libsprof.a
	@mkdir -p $(@D)
	$(CC) $(SPROF_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SPROF_LIBS)

.PHONY: programs
programs: $(PROGRAMS)

-include $(patsubst %.o,%.d,$(call objects,$(LIB_SRCS) $(CMD_SRCS)))
