# SPDX-License-Identifier: GPL-2.0
ifneq ($(and $(filter x86_64-%,$(shell $(CC) -dumpmachine)),$(shell command -v go)),)
WORKLOAD_PROGS += $(O)/workloads/gopher $(O)/workloads/gopher-stripped
endif

$(O)/workloads/gopher: selftests/workloads/gopher.go
	@mkdir -p $(@D)
	$(call quiet,GO) GOCACHE=$(abspath $(O))/obj/go go build -o $@ $<
	@touch $@

$(O)/workloads/gopher-stripped: $(O)/workloads/gopher
	$(call quiet,STRIP) strip -o $@ $<
