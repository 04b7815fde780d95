#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Annotation of real recordings. Here an instruction takes a nanosecond, and an
# interrupt can come before any.

. "$(dirname "$(realpath "$0")")/../profile/lib.sh"

# The instructions from the target of the innermost backward jump to that jump.
# shellcheck disable=SC2016
LOOP='def number: .[2:] | explode | reduce .[] as $c (0; 16 * . + $c - if $c > 96 then 87 else 48 end);
	.functions[0].instructions as $all | [$all[] | select(.target.within) |
	[.target.address, .address | number] | select(.[0] <= .[1])] | min_by(.[1] - .[0]) as [$from, $to] |
	[$all[] | select(.address | number | . >= $from and . <= $to)]'

# Each has its equal part of the samples, within five deviations.
assert_evenly_sampled() {
	jq "$LOOP" code >loop
	jq -r '.[] | [.address, .mnemonic, .self_samples] | @tsv' loop
	assert_between "$(jq length loop)" "$1" 30
	# shellcheck disable=SC2016
	jq -e '[.[].self_samples] | (add / length) as $mean |
		$mean > 40 and all(. > 0 and (. - $mean | fabs) < 5 * ($mean | sqrt))' loop
}

test_every_instruction_of_a_loop_is_sampled_on_its_line() {
	local line

	profile record -f 9973 -- "$WORKLOADS/treadmill" 0.2
	sprofalyze annotate -a --json tread >code
	assert_evenly_sampled 10

	sprofalyze annotate --json tread |
		jq '.functions[0].source[0].lines | max_by(.self_samples)' >hottest
	assert_match "$(jq -r .text hottest)" '/\* heavy \*/$'
	line=$(jq -r '.[].address' loop | addr2line -e "$WORKLOADS/treadmill" |
		sed -E 's/.*:([0-9]+).*/\1/' | paste - <(jq '.[].self_samples' loop) |
		awk '{ sum[$1] += $2 } END { for (n in sum) print sum[n], n }' | sort -n | tail -1)
	assert_eq "$(jq .line hottest)" "${line#* }"
	# Each instruction's count was rounded.
	assert_between "$(($(jq .self_samples hottest) - ${line% *}))" -8 8
}

test_module_is_annotated_from_its_file() {
	insmod "$KMODS/sprof_busy.ko"
	undo rmmod sprof_busy
	profile record -f 9973 -- sh -c 'echo 50 >/sys/module/sprof_busy/parameters/task'
	rmmod sprof_busy

	sprofalyze annotate -a --json -b "$KMODS" sprof_busy_spin >code
	assert_evenly_sampled 2
	assert_match "$(jq -r '.functions[0].instructions[].target.name' code)" '^ktime_get$'
	assert_match "$(sprofalyze annotate --json -b "$KMODS" sprof_busy_spin |
		jq -r '.functions[0].source[0].lines | max_by(.self_samples).text')" 'i < 100000'
}

run_tests
