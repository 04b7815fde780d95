#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Several events in one profile: their ratios, stalls, and interrupts off.

. "$(dirname "$0")/analysis/common.sh"

TIMER='{"name": "timer", "source": "hrtimer", "unit": "ns", "period": 1000000}'

# counter NAME [MORE KEYS]
counter() {
	echo "{\"name\": \"$1\", \"source\": \"counter nmi\", \"unit\": \"count\"${2:+, $2}}"
}

# make_counted [MODIFIER] [MORE SCRIPT]
make_counted() {
	make_profile <<-EOF
		describe '{"events": [$(counter "cycles${1-}"), $(counter "instructions${1-}"), $(counter "cache-misses${1-}")]}'
		thread 10 10 app
		sample 100 main;add event=0 weight=1000
		sample 100 main;chase event=0 weight=4000
		sample 3 main;rare event=0 weight=9000
		sample 30 main;add event=1 weight=10000
		sample 50 main;chase event=1 weight=2000
		sample 3 main;rare event=1 weight=1000
		sample 40 main;chase event=2 weight=100
		${2-}
	EOF
}

ratios() {
	sprofalyze --json "$@" |
		jq -c '[.functions[] | select(.function != "main") | [.function, .ipc, .mpki]] | sort'
}

test_report_gives_ratios_of_weights_and_none_from_a_few_samples() {
	local want='[["add",3.0,0.0],["chase",0.25,40.0],["rare",null,null]]'

	make_counted
	assert_eq "$(ratios)" "$(jq -c . <<<"$want")"
	assert_eq "$(ratios -e instructions)" "$(ratios)"
	run sprofalyze
	assert_match "$out" '^IPC: +0.76 instructions a cycle$'
	assert_match "$out" ' 0\.25 +40\.00 .* chase '
	make_counted :u
	assert_eq "$(ratios)" "$(jq -c . <<<"$want")"
}

test_annotate_gives_the_functions_ratios() {
	make_counted
	run sprofalyze annotate chase
	assert_match "$out" '^IPC: +0.25 instructions a cycle, in its own code$'
	assert_match "$out" '^MPKI: +40.00 '
}

test_ratios_follow_the_filters() {
	make_counted "" $'thread 11 11 other\nsample 30 add event=0 weight=1000\nsample 30 add event=1 weight=500'
	assert_eq "$(sprofalyze --json --comm other | jq .ipc)" 0.5
}

test_throttled_counter_gives_no_ratio() {
	make_counted "" "tally event=0 throttled=1"
	run sprofalyze --json
	assert_eq "$(jq -c '[has("ipc"), has("mpki")]' <<<"$out")" '[false,true]'
	assert_match "$err" 'the kernel throttled'
}

test_activity_splits_running_time_by_the_stall_counter() {
	make_profile <<-EOF
		describe '{"wall": true, "events": [$TIMER, $(counter cycles), $(counter memory-stalls '"counters": "STALL_BACKEND_MEM"')]}'
		thread 10 10 chaser
		sample 200 main;chase
		sample 1 main;nap $(blocked sleep 100 300)
		sample 50 main;chase event=1 weight=4000
		sample 30 main;chase event=2 weight=5000
		thread 11 11 adder
		sample 100 main;add
		sample 50 main;add event=1 weight=2000
	EOF
	run sprofalyze activity --stalls
	assert_match "$out" '^Stalls: +running time is 50% computing, 50% waiting for memory$'
	assert_match "$out" 'STALL_BACKEND_MEM against cycles'
	assert_match "$out" '25% computing, 75% waiting'
	assert_eq "$(sprofalyze activity --json | jq -c '[.threads[].stalls.memory * 1000 | round]')" '[150,0]'
}

test_stalls_are_not_measured_without_their_counter() {
	make_profile <<-EOF
		describe '{"wall": true, "events": [$TIMER, $(counter cycles), $(counter cache-misses)]}'
		thread 10 10 app
		sample 50 main
		sample 50 main event=1
		sample 50 main event=2
	EOF
	assert_lacks "$(sprofalyze activity)" '^Stalls'
	assert_match "$(sprofalyze activity --stalls)" '^Stalls: +not measured'
	assert_match "$(sprofalyze info)" '^Stalls: +not measured'
	assert_eq "$(sprofalyze activity --json | jq 'has("stalls")')" false
}

test_interrupts_off_have_a_share_and_a_filter() {
	make_profile <<-EOF
		describe '{"events": [${TIMER/hrtimer/nmi}]}'
		thread 10 10 app
		sample 30 main;[kernel]!locked flags=65
		sample 70 main
	EOF
	assert_match "$(sprofalyze)" '^IRQs: +30.0% of the samples had interrupts off$'
	assert_eq "$(folded --irqs off)" 'app;main;locked_[k] 30'
	assert_eq "$(folded --irqs on)" 'app;main 70'
	refused 2 "takes 'on' or 'off'" --irqs maybe
}

test_timer_makes_no_claim_about_interrupts() {
	make_profile <<<$'thread 10 10 app\nsample 10 main'
	assert_lacks "$(sprofalyze)" IRQs
	refused 1 'record with --nmi' --irqs off
}

test_a_file_with_half_of_a_ratio_gives_none() {
	make_counted
	make_profile half.out <<-EOF
		describe '{"events": [$(counter cycles)]}'
		sample 100 main;add weight=1000
	EOF
	run sprofalyze --json profile.stat.out half.out
	assert_eq "$(jq -c '[has("ipc"), has("mpki")]' <<<"$out")" '[false,true]'
	assert_match "$err" 'instructions is not set against cycles, as half.out has only one'
}

test_a_counter_has_no_waits_to_show() {
	make_profile <<-EOF
		describe '{"wall": true, "events": [$TIMER, $(counter cycles)]}'
		sample 1 main;nap $(blocked sleep 100)
		sample 50 main;chase event=1 weight=4000
	EOF
	refused 1 "'cycles' does not measure time" --wall -e cycles
}

run_tests
