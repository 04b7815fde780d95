#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# diff as a command. Its rate of false alarms is in compare_test.c.

. "$(dirname "$0")/analysis/common.sh"

# make_run FILE ENCODE_MS [PARSE_MS [STATEMENT]]
make_run() {
	make_profile "$1" <<-EOF
		sample $2 main;encode
		sample ${3-3000} main;parse
		${4-}
	EOF
}

marked() {
	sprofalyze diff --json "$@" |
		jq -r '[.functions[] | select(.significant).function] | join(" ")'
}

# changes ARGUMENT...: "FUNCTION BEFORE_MS AFTER_MS|..."
changes() {
	sprofalyze diff --json "$@" | jq -r '[.functions[] |
		"\(.function) \(.before_weight / 1e6) \(.after_weight / 1e6)"] | sort | join("|")'
}

test_a_slowdown_shows_in_time_and_share_and_only_it_is_marked() {
	make_run a 5000
	make_run b 5500
	run sprofalyze diff a b
	assert_eq "$status:$err" 0:
	assert_match "$out" '^5.00 s 5.50 s \+10.0% \* +[0-9.]+% +64.7% \+2.2 encode +app$'
	assert_match "$out" '^3.00 s 3.00 s +\+0.0% +[0-9.]+% +35.3% -2.2 parse +app$'
	assert_match "$out" '^Result: +1 slower and 0 faster'
	assert_match "$out" '^Noise: +sampling error only'
	assert_match "$(sprofalyze diff a a)" '^Result: +nothing changed'
}

# two_threads FILE [STATEMENT]: each runs for 1 s, and then the second does that.
two_threads() {
	make_profile "$1" <<-EOF
		describe '{"wall": true}'
		thread 10 10 app
		sample 1000 main;encode
		thread 10 11 app
		sample 1000 worker;encode
		${2-}
	EOF
}

test_a_gate_on_cpu_time_says_when_threads_were_blocked() {
	two_threads free
	two_threads queued "sample 1 worker;lock $(blocked lock 1000)"
	two_threads crowded "sample 1 worker $(blocked runqueue 1000)"
	run sprofalyze diff --fail-above 5 free queued
	assert_match "$status:$err" '^0:.*blocked for 20% of their time; add --wall'
	run sprofalyze diff --fail-above 5 --wall free queued
	assert_eq "$status" 1
	assert_lacks "$err" 'add --wall'
	run sprofalyze diff free crowded
	assert_lacks "$err" 'add --wall'
}

test_runs_with_no_event_in_common_are_refused() {
	make_profile before.out <<<'sample 100 main'
	make_profile after.out <<-EOF
		describe '{"events": [{"name": "timer:u", "unit": "ns", "period": 1000000}]}'
		sample 100 main
	EOF
	run sprofalyze diff before.out after.out
	assert_match "$status:$out:$err" "^1::.*nothing after the change has the event 'timer'"
}

test_the_noise_column_is_where_marks_begin() {
	local noise

	make_run a 5000
	make_run b 5280
	noise=$(sprofalyze diff --json a b | jq '.functions[0].noise_weight / 1e6 | floor')
	make_run under $((5000 + noise - 3))
	make_run over $((5000 + noise + 3))
	assert_eq "$(marked a under)/$(marked a over)/$(marked a over --confidence 99)" /encode/
}

test_rates_and_numbers_of_runs_are_normalised() {
	make_run a1 4000
	make_run a2 6000
	make_profile b <<-EOF
		describe '{"events": [{"name": "timer", "unit": "ns", "period": 10000000}]}'
		sample 500 main;encode weight=10000000
		sample 300 main;parse weight=10000000
	EOF
	assert_eq "$(changes a1 a2 -r b)" "encode 5000 5000|parse 3000 3000"
	assert_eq "$(changes -i b -r a1 -i a2)" "encode 5000 5000|parse 3000 3000"
	cat a1 a2 >both
	assert_eq "$(changes both -r b a1)" "encode 10000 4500|parse 6000 3000"
	assert_eq "$(changes both both)" "encode 10000 10000|parse 6000 6000"
}

test_welch_marks_only_what_is_beyond_the_spread_of_runs() {
	make_run a1 4990 2000
	make_run a2 5000 3000
	make_run a3 5010 4000
	make_run b1 5490 3000
	make_run b2 5500 4000
	make_run b3 5510 5000 'sample 1 main;rare'
	assert_eq "$(marked a2 b2)" "parse encode"
	assert_eq "$(marked a? -r b?)" encode
	assert_match "$(sprofalyze diff a? -r b?)" "^Noise: +by Welch's test"
}

test_runs_that_happen_to_agree_are_no_certainty() {
	make_run a1 50
	make_run b1 52
	cp a1 a2
	cp b1 b2
	assert_eq "$(marked a? -r b?)" ""
}

test_one_late_tick_is_no_evidence_but_one_long_wait_is() {
	make_run a 5000
	make_run b 5000 3000 'sample 1 main;stalled weight=900000000'
	assert_eq "$(marked a b)" ""

	make_profile a <<<"describe '{\"wall\": true}'"$'\n'"sample 1 main $(blocked sleep 1000)"
	make_profile b <<<"describe '{\"wall\": true}'"$'\n'"sample 1 main $(blocked sleep 1500)"
	assert_eq "$(marked a b --wall)" "[wait:sleep]"
}

test_a_rebuild_moves_no_time_between_rows() {
	make_profile a <<-EOF
		sample 500 /old/app-1!f.isra.0:0x10
		sample 400 /old/app-1!+0x100
		sample 300 /lib/libc.so.6!+0x100
		sample 200 /lib/libc.so.6!f
	EOF
	make_profile b <<-EOF
		sample 450 /new/app-2!f:0x20
		sample 50 /new/app-2!f.cold
		sample 400 /new/app-2!+0x140
		sample 300 /lib/libc.so.6!+0x100
		sample 200 /lib/libc.so.6!f
	EOF
	assert_eq "$(changes a b)" "[unnamed] 400 400|f 200 200|f 500 500|libc.so.6+0x100 300 300"
}

# gate LIMIT ARGUMENT...: the status.
gate() {
	run sprofalyze diff --fail-above "$@" >&2
	echo "$status"
}

test_the_gate_needs_a_slowdown_beyond_both_limit_and_noise() {
	make_run a 5000
	make_run b 5500
	make_run noisy 5100
	make_run small 5000 3000 'sample 50 main;log'
	run sprofalyze diff --fail-above 9% a b
	assert_eq "$status" 1
	assert_match "$err" 'regression above 9%: encode \(\+10.0%\)$'
	assert_match "$out" '^Result:'
	assert_eq "$(gate 9 a b --json) $(gate 11 a b) $(gate 0 b a) $(gate 0 a noisy)" "1 0 0 0"
	assert_eq "$(gate 5 a small) $(gate 5 a small --json) $(gate 5 a small -p 0.1)" "0 0 1"
}

test_the_gate_sees_a_slowdown_spread_over_all_functions() {
	printf 'sample 50 f%s\n' {1..200} | make_profile a
	printf 'sample 55 f%s\n' {1..200} | make_profile b
	run sprofalyze diff --fail-above 5 a b
	assert_match "$status $err" '^1 .*the total \(\+10.0%\)'
}

test_a_faster_total_comes_first_and_passes_the_gate() {
	local command="describe '{\"scope\": \"command\"}'"

	make_profile a <<<"$command"$'\nsample 3600 main;search\nsample 100 main;index'
	make_profile b <<<"$command"$'\nsample 1000 main;index'
	run sprofalyze diff --fail-above 5 a b
	assert_eq "$status:$err" 0:
	assert_eq "${out%%$'\n'*}" 'Total:    3.7 times faster, beyond noise: from 3.70 s to 1.00 s of CPU time'
	assert_eq "$(gate 5 a b --focus index) $(gate 5 b a)" '1 1'
}

test_the_gate_does_not_pass_what_it_cannot_see() {
	local name

	make_run a 5000
	make_run cut 4000 3000 cut
	make_run lossy 4000 3000 'tally taken=9000 lost=2000 lost_weight=2000000000'
	make_profile empty </dev/null
	for name in cut lossy empty; do
		run sprofalyze diff --fail-above 5 a "$name"
		assert_eq "$status" 1
		assert_match "$err" "cannot judge, as $name "
		run sprofalyze diff a "$name"
		assert_eq "$status" 0
		assert_match "$err" "$name .* may only seem faster"
	done
}

test_timed_recordings_of_unequal_length_get_a_warning() {
	make_profile a <<<"describe '{\"scope\": \"system\"}'"$'\nsample 1000 f'
	make_profile b <<<"describe '{\"scope\": \"system\"}'"$'\nsample 2000 f'
	run sprofalyze diff a b
	assert_match "$err" 'last from 1.00 to 2.00 s.*--time ,1.00$'
	run sprofalyze diff a b --time ,1.00
	assert_eq "$err" ""
	assert_match "$out" 'nothing changed'
}

test_bad_arguments_are_refused() {
	make_run a 10
	cp a b
	refused 2 'give two files' diff a
	refused 2 'give two files' diff a b c
	refused 2 'give two files' diff a b -r
	refused 2 'give two files' diff -r a b
	refused 2 'b is given twice' diff a b -r b
	refused 2 'takes a percentage' diff a b --fail-above nan
	refused 2 'takes a percentage' diff a b --confidence 100
	refused 1 'missing: cannot open' diff a -r missing
	refused 1 'is the profile being read' diff a -r b -o b
	cmp a b
}

test_a_large_change_within_the_noise_is_called_unsure() {
	local samples

	for samples in 1000 1010 3000 500 510; do
		make_profile "$samples.out" <<<"sample $samples main"
	done
	run sprofalyze diff 1000.out 3000.out -r 500.out 510.out
	assert_match "$out" '^Result: +nothing changed beyond noise'
	assert_match "$out" "^Unsure: +the total's change \(-74\.[78]%\)"
	[[ $(sprofalyze diff 1000.out 1010.out) != *Unsure* ]]
	[[ $(sprofalyze diff 3000.out 500.out) != *Unsure* ]]
}

test_two_files_whose_order_is_unclear_are_refused() {
	make_profile before.out <<<'sample 10 main'
	make_profile after.out <<<'sample 20 main'
	refused 2 'which file is before' diff before.out -i after.out
	refused 2 'which file is before' export -t svg before.out -i after.out
}

run_tests
