#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stacks on arm64, where an interrupt can land on any instruction.

# shellcheck source=selftests/profile/lib.sh
. "$(dirname "$(realpath "$0")")/../profile/lib.sh"

OURS='main|climb|small|large|variable|library|leaf|roomy_leaf|through_generated'
OURS+='|framed|interrupted|patient_leaf|<signal frame>|handler|reader'

# Each whole stack of the workload, as its own functions and the signal frame.
own_chains() {
	sed -E '/;\[cut\];/d; s/ [0-9]+$//' stacks | awk -F';' -v ours="^($OURS)\$" '{
		chain = ""
		for (i = 2; i <= NF; i++)
			if ($i ~ ours)
				chain = chain " " $i
		if (chain && !seen[chain]++)
			print substr(chain, 2)
	}' | LC_ALL=C sort
}

true_chains() {
	local root

	{
		for root in 'main climb' climb; do
			printf '%s\n' "$root"{,\ library,\ large,\ variable} \
				"$root"{,\ large,\ variable}\ small{,\ leaf,\ roomy_leaf}
		done
		printf 'main %s\n' through_generated{,\ framed,\ framed\ leaf} reader \
			'interrupted patient_leaf'{,' <signal frame> handler'}
	} | LC_ALL=C sort
}

# assert_whole NAME: at least 99% of the stacks, out of thousands.
assert_whole() {
	local total cut lost

	read -r total cut lost < <(info '"\(.samples) \(.truncated) \(.lost)"')
	note "$1: $(calc "100 - 100 * $cut / $total")% whole; $cut of $total cut"
	assert_eq "$lost" 0
	((total >= 2000 && 100 * cut <= total)) || fail "$(sprofalyze info)"
}

test_chains_without_frame_pointers_are_whole_and_true() {
	grep -qw paca /proc/cpuinfo
	record -f 19997 -- "$WORKLOADS/links" 400000
	assert_whole links
	# Three are too brief to be sure of a sample.
	assert_eq "$(own_chains | grep -vxE 'main( interrupted( patient_leaf <signal frame>)?)?')" \
		"$(true_chains)"
	# An interrupt's own work can be sampled on top of it.
	assert_share ';library;strlen@plt(;[^;]*_\[k\])*$' ';strlen@plt' 100
	assert_share '^links;_start;.*;library;[_a-z]*clock_gettime;.*(vdso|__kernel_clock)' \
		'^links;_start;.*(vdso|__kernel_clock)' 100
	assert_share ';reader;[_a-z]*read;el0t_64_sync_.*;read_zero_\[k\];__arch_clear_user_\[k\]$' \
		';reader;.*__arch_clear_user_\[k\]$' 100
}

test_debians_python_has_whole_stacks() {
	record -f 19997 -- python3 -S -c '
import time
while time.process_time() < 0.13:
    text = repr([{"key": i, "text": str(i) * 9} for i in range(100)])
    sorted(text.split(), key=len), eval(text)'
	assert_whole python3
	sprofalyze export -t folded --native >stacks
	assert_share '^python3;_start;__libc_start_main;[^;]+;Py_BytesMain;' \
		'_PyEval_EvalFrameDefault' 99
}

test_a_wait_has_both_of_its_stacks() {
	profile record --wall -- sleep 0.1
	sprofalyze export -t folded --wall >stacks
	assert_share '^sleep;[^;]+;__libc_start_main;.*clock_nanosleep;el0t_64_sync_.*do_nanosleep' \
		do_nanosleep 100
}

# Through ld.so's lazy binding, PLTs and the vDSO; signed, and with no FDEs.
test_every_step_is_right() {
	local program

	for program in calls-signed calls-bare; do
		"$TOOLS/unwind_trace" -e "$WORKLOADS/$program" >trace
		assert_eq "$(grep_any -v ^right trace | sort -u)" ""
		assert_match "$(<trace)" '^right [0-9]{3,}'
	done
}

test_a_profile_from_x86_reads_the_same() {
	local stored=$TEST_DIR/../host/data/format-1

	assert_eq "$(sprofalyze export -t folded --wall "$stored.out" | sort)" \
		"$(grep -v '^#' "$stored.folded" | sort)"
}

run_tests
