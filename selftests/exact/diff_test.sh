#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# sprofalyze diff on real recordings, where a repeat takes exactly as long.

. "$(dirname "$(realpath "$0")")/../profile/lib.sh"

DIFF=(sprofalyze diff)
TIMES=1
if [[ $(uname -r) == *-sprof-debug ]]; then
	# KASAN frees memory in batches, so the kernel's part of a run does vary.
	DIFF+=(--mode user)
	# The full rate would be over budget, so as many samples take longer.
	TIMES=5
fi
RECORD=(profile record -f $((20000 / TIMES)))

# marked FILE...: the functions that changed beyond noise.
marked() {
	"${DIFF[@]}" "$@" >&2
	"${DIFF[@]}" --json "$@" >diff.json
	jq -r '[.functions[] | select(.significant).function] | join(" ")' diff.json
}

test_a_tenth_more_in_one_function_is_flagged_and_repeats_are_not() {
	local name

	# Only a first run would read the program from disk.
	cat "$WORKLOADS/regress" >/dev/null
	for name in old{1..4}; do
		"${RECORD[@]}" -o "$name" -- "$WORKLOADS/regress" 0 "$TIMES"
	done
	for name in new{1..3}; do
		"${RECORD[@]}" -o "$name" -- "$WORKLOADS/regress" 10 "$TIMES"
	done

	assert_eq "$(marked old1 new1)" encode
	assert_eq "$(marked old? -r new?)" encode
	assert_between "$(jq '.functions[0].change_percent' diff.json)" 8 12
	run "${DIFF[@]}" --fail-above 5 old? -r new?
	assert_eq "$status" 1

	assert_eq "$(marked old1 old2)" ""
	assert_eq "$(marked new1 new2)" ""
	assert_eq "$(marked old[12] -r old[34])" ""
	"${DIFF[@]}" --fail-above 0 old[12] -r old[34]
}

run_tests
