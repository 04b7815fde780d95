# SPDX-License-Identifier: GPL-2.0

obj-m := sprof.o
sprof-y := $(addprefix module/, \
	main.o device.o session.o stream.o sample.o sampler.o maps.o \
	code.o object.o table.o spool.o loan.o taskwork.o \
	thread.o cgroup.o ring.o ksym.o notes.o reaper.o tracepoint.o lock.o \
	source/source.o source/timer.o source/wait.o source/sweep.o \
	source/ticker.o source/nmi.o source/counter.o source/events.o \
	source/probe.o source/trace.o source/kprobes.o source/entry.o \
	source/uprobe.o source/cover.o \
	unwind/user.o unwind/cache.o unwind/copy.o unwind/hold.o \
	unwind/window.o \
	arch/$(SRCARCH).o arch/$(SRCARCH)_nmi.o)
sprof-$(CONFIG_X86) += module/arch/x86_stack.o

ccflags-y := -I$(src)/module -I$(src)/include -I$(src)/include/uapi -I$(obj)

# For a kernel that has UBSan, but only where it is asked for.
UBSAN_SANITIZE := y

# Distributions backport, so a version number says little. Each file in
# module/probe that compiles defines SPROF_HAVE_<NAME> for compat.h. A warning
# in a header must not change the answer, even with CONFIG_WERROR.
sprof-probes := $(wildcard $(src)/module/probe/*.c)

quiet_cmd_sprof_probe = PROBE   $@
      cmd_sprof_probe = for probe in $(sprof-probes); do \
	if $(CC) $(c_flags) -Wno-error -fsyntax-only $$probe \
			>/dev/null 2>&1; then \
		basename $$probe .c | tr a-z A-Z | \
			sed 's/^/$(pound)define SPROF_HAVE_/'; \
	fi; done >$@

$(obj)/probed.h: $(sprof-probes)
	$(call cmd,sprof_probe)

$(addprefix $(obj)/,$(sprof-y)): $(obj)/probed.h
clean-files := probed.h
