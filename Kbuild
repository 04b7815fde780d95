# SPDX-License-Identifier: GPL-2.0

obj-m := sprof.o
sprof-y := $(addprefix module/, \
	main.o device.o session.o stream.o sample.o sampler.o \
	thread.o cgroup.o ring.o ksym.o sideband.o tracepoint.o lock.o \
	source/source.o source/timer.o source/wait.o source/wait_flush.o \
	source/quota.o source/futex.o source/tasks.o \
	source/ticker.o source/nmi.o source/counter.o source/events.o \
	source/probe.o source/trace.o source/kprobes.o source/entry.o \
	source/uprobe.o source/cover.o \
	unwind/user.o unwind/cache.o unwind/copy.o unwind/mmap_unlock.o \
	unwind/window.o \
	interp/capture.o interp/layout.o interp/memory.o interp/walk.o \
	object/maps.o object/code.o object/object.o object/table.o \
	object/spool.o object/exit_ref.o object/task_work.o object/fs_work.o \
	arch/$(SRCARCH).o arch/$(SRCARCH)_nmi.o)
sprof-$(CONFIG_X86) += module/arch/x86_stack.o

ccflags-y := -I$(src)/module -I$(src)/include -I$(src)/include/uapi -I$(obj)

# For a kernel that has UBSan, but only where it is asked for.
UBSAN_SANITIZE := y

# Distributions backport, so a version number says little. Each file in
# module/conftest that compiles defines SPROF_HAVE_<NAME> for compat.h. A warning
# in a header must not change the answer, even with CONFIG_WERROR.
sprof-conftests := $(wildcard $(src)/module/conftest/*.c)

quiet_cmd_sprof_conftest = CONFTST $@
      cmd_sprof_conftest = for test in $(sprof-conftests); do \
	if $(CC) $(c_flags) -Wno-error -fsyntax-only $$test \
			>/dev/null 2>&1; then \
		basename $$test .c | tr a-z A-Z | \
			sed 's/^/$(pound)define SPROF_HAVE_/'; \
	fi; done >$@

$(obj)/conftest.h: $(sprof-conftests)
	$(call cmd,sprof_conftest)

$(addprefix $(obj)/,$(sprof-y)): $(obj)/conftest.h
clean-files := conftest.h
