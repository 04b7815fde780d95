#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Marks in info and as the ends of --time.

. "$(dirname "$0")/analysis/common.sh"

make_phases() {
	make_profile <<-'EOF'
		thread 10 10 app
		sample 10 load
		mark 'warmed up'
		sample 20 serve
		mark 10
		mark again
		sample 30 save
		mark again
		mark '\033[2J'
	EOF
}

test_info_lists_marks() {
	make_phases
	run sprofalyze info
	assert_match "$out" '^Mark: +at 0.010 s: warmed up$'
	assert_match "$out" '^Mark: +at 0.060 s: \\x1b\[2J$'
	assert_eq "$(sprofalyze info --json | jq -c '.recordings[0].marks[1]')" \
		'{"text":"10","time":0.03}'
}

test_mark_stands_for_its_time_at_either_end() {
	make_phases
	assert_eq "$(folded --time 'warmed up,')" "$(folded --time 10ms,)"
	assert_eq "$(folded --time ',warmed up')" "$(folded --time ,10ms)"
	assert_eq "$(counts .samples,.duration --time 'warmed up,45ms')" "[35,0.035]"
}

test_mark_that_reads_as_a_time_needs_an_at_sign() {
	make_phases
	assert_eq "$(counts .duration --time ,10)" "[0.06]"
	assert_eq "$(counts .duration --time ,@10)" "[0.03]"
}

test_unknown_and_repeated_marks_are_listed() {
	make_phases
	refused 1 "'warm' is neither a time .* nor a mark" --time warm,
	assert_match "$err" '^ +0.010000s  warmed up$'
	refused 1 "has the mark 'again' 2 times" --time ,again
	assert_match "$err" '^ +0.060000s  again$'
}

test_marks_out_of_order_or_over_a_sum_are_refused() {
	make_phases
	refused 1 'must end after' --time '@10,warmed up'
	refused 1 'must end after' --time @10,20ms
	refused 1 'sum of recordings' --time @10, profile.stat.out profile.stat.out
}

run_tests
