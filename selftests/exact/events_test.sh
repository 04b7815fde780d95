#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Events, on a guest with one CPU and no hardware counters.

. "$(dirname "$(realpath "$0")")/../profile/lib.sh"

# faults_at COMMENT: on the line of the workload that has it.
faults_at() {
	local line

	line=$(grep -nF "/* $1 */" "$TEST_DIR/../workloads/faulter.c" | cut -d: -f1)
	jq --argjson line "$line" \
		'.functions[0].source[0].lines[] | select(.line == $line).self_samples' lines
}

test_page_faults_are_counted_on_their_lines() {
	profile record -e timer,page-faults:u -- "$WORKLOADS/faulter"
	sprofalyze annotate -e page-faults:u --json fill >lines
	assert_eq "$(faults_at many) $(faults_at few)" "3000 1000"
	assert_match "$(sprofalyze export -t folded -e page-faults:u)" \
		'^faulter;_start;.*;main;fill 4000$'
	assert_match "$(sprofalyze -e page-faults:u)" 'by page-faults:u \(software\)'
}

test_what_the_machine_lacks_is_refused_by_name() {
	refused 125 'cannot sample cache-misses, as it has no hardware counters' \
		profile record -e page-faults,cache-misses -- true
	refused 1 'cannot sample r1a3' profile start -e r01A3
	refused 125 '--nmi needs a cycle counter, or a second CPU' \
		profile record --nmi -- true
	run profile list
	assert_match "$out" '^  page-faults +software$'
	assert_match "$out" '^  --nmi +not available$'
	[[ $out != *cycles* ]] || fail "it lists cycles"
}

test_stalls_are_not_estimated() {
	run profile record --stalls -- "$WORKLOADS/brief" 0.02
	assert_match "$err" 'memory stalls are not measured'
	assert_match "$(sprofalyze activity --stalls)" '^Stalls: +not measured'
}

run_tests
