# SPDX-License-Identifier: GPL-2.0
# "make portable": static programs, in a tarball. They are linked from the ordinary
# objects, but for the tar writer, which would load its library.

LIB_SRCS := $(filter-out userspace/portable/%,$(LIB_SRCS))

PORTABLE_OBJS := $(patsubst userspace/%.c,$(O)/portable/obj/%.o, \
	userspace/portable/static.c userspace/base/tar.c)
PORTABLE_PROGRAMS := $(addprefix $(O)/portable/bin/,profile sprofalyze)
PORTABLE_TARBALL := $(O)/portable/sprof-$(VERSION)-$(shell uname -m).tar.gz

# The tar writer needs none of what pkg-config lists for libarchive.
PORTABLE_LIBS = -static -Wl,--gc-sections,--wrap=dlopen,--wrap=__libc_dlopen_mode \
	-larchive $(shell pkg-config --static --libs $(PKGS)) -liberty -lm
# glibc warns of each function that could load a library. static.c sees that none does.
NO_NSS_WARNINGS := sed -e '/: in function .*:$$/d' -e '/in statically linked applications/d'

$(O)/portable/obj/%.o: userspace/%.c userspace/portable/build.mk | libraries
	@mkdir -p $(@D)
	$(call quiet,CC) $(CC) -DSPROF_PORTABLE $(SPROF_CPPFLAGS) $(CPPFLAGS) \
		$(SPROF_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

.SECONDEXPANSION:
$(PORTABLE_PROGRAMS): $(O)/portable/bin/%: $(PORTABLE_OBJS) \
		$$(call objects,$$(wildcard userspace/cmd/$$*/*.c userspace/cmd/*.c)) \
		$(O)/obj/libsprof.a
	@mkdir -p $(@D)
	$(call quiet,LD) said=$$($(CC) $(CFLAGS) $(LDFLAGS) -Wl,--strip-debug -o $@ $^ \
		$(PORTABLE_LIBS) 2>&1); status=$$?; \
		[ -z "$$said" ] || printf '%s\n' "$$said" | $(NO_NSS_WARNINGS) >&2; exit $$status

$(PORTABLE_TARBALL): $(PORTABLE_PROGRAMS) $(addprefix userspace/portable/,pack README) \
		$(addprefix Documentation/man/,profile.1 sprofalyze.1)
	$(call quiet,PACK) userspace/portable/pack $@ $(PORTABLE_PROGRAMS) -- \
		$(PKGS) libarchive libpcre2-8

.PHONY: portable
portable: $(PORTABLE_TARBALL)

-include $(PORTABLE_OBJS:.o=.d)
