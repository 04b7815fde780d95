# SPDX-License-Identifier: GPL-2.0
# A target NAME_fuzz.c is linked twice: with libFuzzer, which takes clang, and
# with replay.c, as a tool for the tests.

FUZZ_SRCS := $(wildcard selftests/fuzz/*_fuzz.c)
FUZZ_SUPPORT := $(call support_of,fuzz) $(O)/obj/libsprof.a
FUZZ_PROGS := $(FUZZ_SRCS:selftests/fuzz/%_fuzz.c=$(O)/tools/fuzz_%)
REPLAY_PROGS := $(FUZZ_SRCS:selftests/fuzz/%_fuzz.c=$(O)/tools/replay_%)

# A target stands in for each function that it names in a line "MOCK(function);".
mocks_of = $(shell sed -n 's/^MOCK.\([a-z_]*\).*/-Wl,--wrap=\1/p' \
	selftests/fuzz/$(1)_fuzz.c)

$(FUZZ_PROGS): $(O)/tools/fuzz_%: $(O)/obj/selftests/fuzz/%_fuzz.o $(FUZZ_SUPPORT)
	$(link_test) $(call mocks_of,$*) -fsanitize=fuzzer

$(REPLAY_PROGS): $(O)/tools/replay_%: $(O)/obj/selftests/fuzz/%_fuzz.o \
		$(O)/obj/selftests/fuzz/replay.o $(FUZZ_SUPPORT)
	$(link_test) $(call mocks_of,$*)

$(O)/tools/mkseed: $(O)/obj/selftests/fuzz/mkseed.o $(FUZZ_SUPPORT)
	$(link_test)

tools: $(REPLAY_PROGS) $(O)/tools/mkseed

-include $(wildcard $(O)/obj/selftests/fuzz/*.d $(O)/obj/selftests/fuzz/*/*.d)
