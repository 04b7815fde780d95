#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# From -e and its relatives to the events that a profile says it has.

. "$(dirname "$0")/recorder/common.sh"

# events FILTER OPTION...
events() {
	profile record "${@:2}" -- true 2>err
	described "[.events[] | $1] | join(\", \")"
}

test_each_event_has_its_own_rate_or_that_of_the_options() {
	local rate='"\(.name) \(.source) \(.frequency // "-") \(.period // "-")"'

	assert_eq "$(events "$rate" -e cycles:u,faults,branches/period=7/)" \
		'cycles:u counter nmi 997 -, page-faults software - 1, branches counter nmi - 7'
	assert_eq "$(events "$rate" -e cs,timer/freq=50/ -c 9)" \
		'context-switches software - 9, timer hrtimer 50 20000000'
	assert_eq "$(events "$rate" --nmi --no-wall -e cycles/freq=99/)" 'cycles counter nmi 99 -'
}

test_waits_bring_the_timer_and_stalls_bring_cycles() {
	assert_eq "$(events .name -e faults --wall)" 'page-faults, timer'
	assert_eq "$(events '.counters // .name' --stalls=bus-cycles)" 'timer, bus-cycles, cycles'
}

test_probe_names_the_file_that_it_is_in() {
	assert_eq "$(events '"\(.source) \(.period) \(.file)"' -e "uprobe:$WORKLOADS/brief:main/period=3/")" \
		"uprobe 3 $(realpath "$WORKLOADS/brief")"
	refused 125 "no function 'mian'.*main" profile record -e "uprobe:$WORKLOADS/brief:mian" true
}

test_events_that_cannot_be_recorded_are_refused() {
	local many

	many=$(printf '%s,' {LLC,dTLB,iTLB,node}-{load,store}{s,-misses})
	refused 1 'cycles is one event too many.* 16' profile start -e "${many}cycles"
	refused 1 'waits count as an event' profile start -e "${many%node-store-misses,}timer" --wall
	refused 2 'a probe has no rate' profile start -f 99 -e "uprobe:$WORKLOADS/brief:main"
	refused 2 'period of .* is out of range' profile start -c 5000000000 -e kprobe:vfs_read
	refused 1 'cannot do --cover' profile start --cover 'pipe_*'
}

test_list_has_what_the_back_end_accepts() {
	assert_eq "$(profile list --json | jq -c '[.events[0].name, .hardware, .probes.sdt, .nmi]')" \
		'["timer",true,true,"the cycle counter"]'
	assert_match "$(profile list)" '^  page-faults +software$'
}

run_tests
