#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the views say of how far a profile can be trusted.

. "$(dirname "$0")/analysis/common.sh"

STALE=8

# Of 100 stacks, 25 have a guessed frame, 15 stale mappings, and 5 of those both.
make_guesses() {
	make_profile <<-EOF
		sample 65 main;plain
		sample 20 ~main;/lib/libasm.so!kernel;/lib/libasm.so!round
		sample 5 ~main;/lib/libasm.so!kernel flags=$STALE
		thread 7 7 loader
		sample 10 main;plain flags=$STALE
	EOF
}

test_every_report_gives_the_share_of_guesses() {
	local view

	make_guesses
	for view in report lines stacks tree 'callers main' threads annotate coverage info \
		'diff profile.stat.out profile.stat.out'; do
		# shellcheck disable=SC2086
		assert_match "$(sprofalyze $view)" '^Quality: .* 35.0% guessed$'
		# shellcheck disable=SC2086
		assert_eq "$(sprofalyze $view --json | jq -c '.quality_percent | [.guessed, .guessed_frame, .stale_maps]')" \
			"[35,25,15]"
	done
	assert_eq "$(counts .guessed,.guessed_frame,.stale_maps --comm app)" "[25,25,5]"
	assert_eq "$(sprofalyze export -t jsonl |
		jq -sc '[map(select(.stack[0].guessed)), map(select(.stale_maps)) | length]')" "[25,15]"
}

test_info_says_where_the_guesses_are() {
	make_guesses
	out=$(sprofalyze info)
	assert_match "$out" '^ +25.0% caller of +kernel +libasm.so$'
	assert_match "$out" '^ +10.0% mappings of loader$'
	assert_eq "$(counts '.guesses[] | [.reason, .function // .process, .percent]')" \
		'[["guessed_frame","kernel",25],["stale_maps","loader",10],["stale_maps","app",5]]'
}

test_exports_warn_of_guesses() {
	make_profile <<<$'sample 3 main;plain\nsample 1 ~main;bare'
	run sprofalyze export -t svg
	assert_match "$err" '25.0% of the stacks rest on a guess'
}

test_quality_is_by_weight_as_the_split_is() {
	make_profile <<-EOF
		sample 9 main;+0x10 end=3
		sample 1 main;[kernel]!read weight=21000000
		tally taken=11 lost=1 lost_weight=10000000
	EOF
	out=$(sprofalyze)
	assert_match "$out" '^Samples: .*: 30% user, 70% kernel$'
	assert_match "$out" '^Quality: +25.0% lost, 30.0% cut, 30.0% unnamed'
	# Nothing says whose the lost samples were, so a filter on tasks leaves their share.
	assert_match "$(sprofalyze --mode user)" '^Quality: +25.0% lost, 100.0% cut'
}

run_tests
