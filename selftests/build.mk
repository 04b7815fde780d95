# SPDX-License-Identifier: GPL-2.0
# Tests and what they run, all found by wildcard. A collection is a folder with
# a kselftest "settings" file. The runner passes KSELFTEST, the harness's folder.

COLLECTIONS := $(patsubst selftests/%/settings,%,$(wildcard selftests/*/settings))
TEST_SRCS := $(wildcard $(COLLECTIONS:%=selftests/%/*_test.c))
SUPPORT_SRCS := $(wildcard $(COLLECTIONS:%=selftests/%/support/*.c))
TOOL_SRCS := $(wildcard selftests/host/tools/*.c)
REPLAY_SRCS := selftests/host/recorder/live_replay.c
TEST_PROGS := $(TEST_SRCS:%.c=$(O)/%)
TOOL_PROGS := $(TOOL_SRCS:selftests/host/%.c=$(O)/%)
test_objects = $(1:%.c=$(O)/obj/%.o)

# The harness defines its functions in its header, so only a test gets it.
$(call test_objects,$(TEST_SRCS)): HARNESS := -include selftests/lib/harness.h \
	-Wno-missing-prototypes

# The module's walker of interpreted frames is built into tests, with selftests/interp.
$(O)/obj/selftests/%.o: selftests/%.c selftests/build.mk userspace/build.mk | libraries
	@mkdir -p $(@D)
	$(call quiet,CC) $(CC) $(SPROF_CPPFLAGS) -Iselftests -idirafter module \
		$(addprefix -isystem ,$(KSELFTEST)) $(CPPFLAGS) $(SPROF_CFLAGS) \
		-Wno-sign-compare $(HARNESS) $(CFLAGS) -MMD -MP -c -o $@ $<

define link_test
	@mkdir -p $(@D)
	$(call quiet,LD) $(CC) $(SPROF_CFLAGS) $(CFLAGS) $(LDFLAGS) -pthread \
		-o $@ $^ $(SPROF_LIBS)
endef

# The stress and exact tests build on what the module's have.
support_of = $(call test_objects,$(wildcard $(patsubst %,selftests/%/support/*.c, \
	$(1) $(if $(filter stress exact,$(1)),module))))

$(TEST_PROGS): $(O)/selftests/%: $(O)/obj/selftests/%.o \
		$$(call support_of,$$(*D)) $(O)/obj/libsprof.a
	$(link_test)

$(TOOL_PROGS): $(O)/tools/%: $(O)/obj/selftests/host/tools/%.o \
		$(call support_of,host) $(O)/obj/libsprof.a
	$(link_test)

# The profile command, with a replay in the module's place.
$(O)/tools/replay/profile: $(call test_objects,$(REPLAY_SRCS) selftests/host/support/replay.c) \
		$(call objects,$(wildcard userspace/cmd/profile/*.c userspace/cmd/*.c)) \
		$(O)/obj/libsprof.a
	$(link_test)

# Workloads ignore CFLAGS and the sanitizers: tests know what their code is like.
WORKLOAD_FLAGS := -O2 -g -fno-optimize-sibling-calls -fomit-frame-pointer -pthread
WORKLOAD_SRCS := $(wildcard selftests/workloads/*.c selftests/workloads/*.cc)
WORKLOAD_HDRS := $(wildcard selftests/workloads/*.h)
WORKLOAD_PROGS :=

-include $(wildcard selftests/workloads/*.mk)

# $(call workload,SOURCE,OUTPUT)
define workload
WORKLOAD_PROGS += $(O)/workloads/$(2)
$(O)/workloads/$(2): $(1) $(WORKLOAD_HDRS) $(wildcard $(basename $(1)).mk) \
		$(addprefix $(O)/workloads/,$($(2).needs)) selftests/build.mk
	@mkdir -p $$(@D)
	$$(call quiet,CC) \
		$(or $($(2).compiler),$(if $(filter %.cc,$(1)),$$(CXX),$$(CC))) -D_GNU_SOURCE \
		-Wall $$(WORKLOAD_FLAGS) $(if $(filter %.so,$(2)),-shared -fPIC) \
		$$($(2).flags) -o $$@ $$< -L$$(@D) $$($(2).libs)
endef

outputs_of = $(or $($(1).outputs),$(1) $($(1).variants))
$(foreach source,$(WORKLOAD_SRCS), \
	$(foreach output,$(call outputs_of,$(basename $(notdir $(source)))), \
		$(eval $(call workload,$(source),$(output)))))

# For "make lint". The object stands for the source and all that it includes.
$(O)/obj/%.tidy: userspace/%.c $(O)/obj/%.o .clang-tidy
	$(Q)remarks=$$(clang-tidy --quiet $< -- $(SPROF_CPPFLAGS) -std=gnu11 2>&1) || \
		{ printf '%s\n' "$$remarks"; exit 1; }
	@touch $@

.PHONY: tools workloads kmod-tree
tools: $(TOOL_PROGS) $(O)/tools/replay/profile
workloads: $(WORKLOAD_PROGS)

kmod-tree:
	+$(call kbuild,$(KMOD_TREE),selftests/kmod/* include)

-include $(patsubst %.o,%.d,$(call test_objects,$(TEST_SRCS) $(SUPPORT_SRCS) $(TOOL_SRCS) \
	$(REPLAY_SRCS)))
