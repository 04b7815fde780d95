#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Hardware counters. The emulated core runs one instruction a cycle, at 1 GHz.

. "$(dirname "$(realpath "$0")")/../profile/lib.sh"

# assert_total EVENT FUNCTION: its weight is its instructions, within 3%.
assert_total() {
	local got want

	got=$(sprofalyze info --json -e "$1" --focus "$2" | jq .weight)
	want=$(truth "$2")
	note "$1 in $2: $got, of $want"
	assert_between "$got" "$((want * 97 / 100))" "$((want * 103 / 100))"
}

test_instructions_and_cycles_have_their_known_totals() {
	local function

	record -e instructions:u/period=200003/,cycles:u -f 1999 -- "$WORKLOADS/loops"
	assert_share '^loops;_start;.*;main;(large|small)' 'large|small' 100
	for function in large small; do
		assert_total instructions:u "$function"
		assert_total cycles:u "$function"
	done
	assert_match "$(sprofalyze)" ' (0\.9[7-9]|1\.0[0-3]) .* large '
}

test_cycles_agree_with_the_timer_and_stalls_are_read() {
	local timer cycles

	# No emulated counter tells of memory, so one that is always on stands in.
	record -f 4999 --stalls=instructions -- "$WORKLOADS/loops"
	timer=$(sprofalyze info --json --focus large | jq .weight)
	cycles=$(sprofalyze info --json --focus large -e cycles | jq .weight)
	note "large took $timer ns and $cycles cycles"
	assert_between "$cycles" "$((timer * 94 / 100))" "$((timer * 106 / 100))"
	assert_match "$(sprofalyze activity)" '^Stalls: .* (9[5-9]|100)% waiting for memory'

	record --stalls=stalled-cycles-backend -- "$WORKLOADS/loops"
	assert_match "$(sprofalyze activity)" '^Stalls: .*100% computing'
}

test_what_the_core_lacks_is_refused() {
	refused 125 'cannot sample L1-icache-prefetch-misses; ' \
		profile record -e L1-icache-prefetch-misses -- true
	refused 125 'no counter is free for r' \
		profile record -e r8,r8:u,r8:k,r23,r23:u,r23:k,r24,r24:u,r24:k -- true
}

test_counter_without_an_nmi_is_not_passed_off_as_one() {
	[[ $(dmesg) != *'Pseudo-NMIs enabled'* ]] || skip "this kernel has NMIs"
	refused 125 'pseudo_nmi' profile record --nmi -- true
}

run_tests
