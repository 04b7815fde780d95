# SPDX-License-Identifier: GPL-2.0
# The library runs inside other programs: it needs only libc, and gets neither
# sanitizers nor hooks, whatever the programs are built with. What it interposes
# may be passed NULL, whatever libc's headers promise.

CPROF_SONAME := libcprof.so.1
CPROF_OBJS := $(call objects,$(wildcard userspace/libcprof/*.c))
CPROF_SHARED_ONLY := $(addprefix %/,asan.o exec.o launch.o program.o swapcontext.o)
# The recorder judges its command as the library judges a child.
LIB_SRCS := $(filter-out userspace/libcprof/%,$(LIB_SRCS)) \
	$(addprefix userspace/libcprof/,program.c system.c)

$(CPROF_OBJS): override SANITIZE :=
$(CPROF_OBJS): override CFLAGS := $(filter-out -finstrument-function%,$(CFLAGS)) \
	-fPIC -fvisibility=hidden -fno-lto -U_FORTIFY_SOURCE -fno-delete-null-pointer-checks

# Bound at once, as lazy binding needs much stack. Never unloaded, as it has
# destructors for threads.
$(O)/lib/$(CPROF_SONAME): $(CPROF_OBJS)
	@mkdir -p $(@D)
	$(call quiet,LD) $(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ \
		-Wl,-soname,$(CPROF_SONAME),-z,now,-z,nodelete,-z,defs

$(O)/lib/libcprof.so: $(O)/lib/$(CPROF_SONAME)
	$(call quiet,LN) ln -sf $(CPROF_SONAME) $@

$(O)/lib/libcprof.a: $(filter-out $(CPROF_SHARED_ONLY),$(CPROF_OBJS))
	@mkdir -p $(@D) && rm -f $@
	$(call quiet,AR) $(AR) rcs $@ $^

$(O)/lib/pkgconfig/cprof.pc: userspace/libcprof/cprof.pc.in userspace/build.mk | libraries
	@mkdir -p $(@D)
	$(call quiet,GEN) sed 's/@VERSION@/$(VERSION)/' $< >$@

programs: $(addprefix $(O)/lib/,libcprof.so libcprof.a pkgconfig/cprof.pc)

-include $(CPROF_OBJS:.o=.d)
