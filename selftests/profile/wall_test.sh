#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wall-clock profiles, against the workloads' clocks and the scheduler's counts.

. "$(dirname "$0")/lib.sh"

# spent THREAD [CAUSE]...: seconds over the threads of that name; by default all.
spent() {
	jq --arg name "$1" '[.threads[] | select(.thread == $name) | .seconds |
		to_entries[] | select(.key | IN($ARGS.positional[]) or
			$ARGS.positional == []) | .value] | add // 0' \
		spent.json --args "${@:2}"
}

analyse() {
	sprofalyze activity --json >spent.json
	sprofalyze export -t folded --wall >stacks
	sprofalyze activity
	assert_eq "$(info '[.lost, .waits_lost]')" '[0,0]'
}

# assert_near GOT WANT SLACK
assert_near() {
	assert_between "$1" "$(calc "$2 - $3")" "$(calc "$2 + $3")"
}

# assert_sampled REGEX SECONDS HZ: as assert_seconds, for waits, each of which
# stands for two samples.
assert_sampled() {
	assert_near "$(samples "$1")" "$2 * $3" "4 * sqrt(2 * $2 * $3)"
}

# assert_top_line CAUSE PHASE: the phase's line comes first under the cause.
assert_top_line() {
	assert_eq "$(jq -r ".processes[0].lines.$1[0] | \"\(.file):\(.line)\"" \
		spent.json | sed 's|.*/||')" "phases.c:$(truth "line-$2")"
}

top_waker() {
	jq -r ".processes[0].wakers.$1[0] | .thread // .kind" spent.json
}

# attach SCENE...: runs it as $scene, reading from descriptor 3, until ready.
# In a guest a crowd is niced, since it would leave this script next to no CPU. On the
# host, the other tests would then leave it none to start with.
attach() {
	local niceness=0

	[[ $1 != crowd || -v SHARED_MACHINE ]] || niceness=19
	mkfifo input
	nice -n "$niceness" "$WORKLOADS/waiters" "$@" <input >ready &
	scene=$!
	exec 3>input
	await test -s ready
}

test_each_cause_has_the_time_and_line_that_the_program_measured() {
	local life cause worker

	[[ ${SPROF_DISK-} ]] || skip "needs a slow disk in SPROF_DISK"
	profile record -- "$WORKLOADS/phases" "$SPROF_DISK" 0.85 >truth
	analyse
	# Its children have its name; it is the one that waited for them.
	worker=$(jq '.threads | max_by(.seconds.child).tid' spent.json)
	sprofalyze activity --json --tid "$worker" >spent.json

	life=$(truth lifetime)
	assert_between "$life" 10 1000
	assert_near "$(spent worker)" "$life" "0.02 * $life"
	assert_near "$(spent worker user kernel)" "$(truth running)" "0.03 * $life"
	for cause in runqueue file network lock pipe child sleep poll paging other; do
		note "$cause: $(spent worker "$cause") s; measured $(truth "$cause") s"
		assert_near "$(spent worker "$cause")" "$(truth "$cause")" "0.03 * $life"
	done
	note "in all: $(spent worker) s; measured $life s"
	for cause in runqueue file lock pipe child sleep poll paging; do
		assert_top_line "$cause" "$cause"
	done
	assert_top_line user compute
	assert_top_line network recv
	assert_share ';poll_socket;poll;.*\[wait:network\]$' \
		';poll_socket;poll;.*\[wait:(network|poll)\]$' 99
	for cause in network lock pipe; do
		assert_eq "$(top_waker "$cause")" partner
	done
	for cause in file sleep poll; do
		assert_eq "$(top_waker "$cause")" interrupt
	done
}

test_attaching_finds_threads_that_never_wake_or_that_change() {
	local before after flip flipped thread

	attach attach
	before=$EPOCHREALTIME
	start -p "$scene"
	after=$EPOCHREALTIME
	sleep 1
	flip=$EPOCHREALTIME
	echo >&3
	flipped=$EPOCHREALTIME
	sleep 2
	profile stop
	analyse

	for thread in A B C; do
		assert_near "$(spent "$thread")" "$(info .duration)" 0.06
	done
	assert_near "$(spent A sleep)" "$(info .duration)" 0.001
	assert_between "$(spent B pipe)" "$(calc "$flip - $after")" \
		"$(calc "$flipped - $before")"
	assert_near "$(calc "$(spent B pipe) + $(spent C poll)")" "$(info .duration)" 0.1
	assert_share '^A;[^[]*;never_wakes;pause;.*\[wait:sleep\]$' '^A;' 100
	assert_share '^B;[^[]*;wakes_later;.*;(anon_)?pipe_read_\[k\];' 'wait:pipe' 100
	assert_share '^C;[^[]*;blocks_later;poll;' 'wait:poll' 100
}

# The scheduler counts from when a thread is queued, and sprof from when it is
# woken. Between the two, a sleeping CPU has to answer. So the scheduler's figure
# for sleep is an upper bound, and the 2 s asked for are a lower one.
test_moving_a_sleeper_between_cpus_does_not_wake_it() {
	need_second_cpu
	profile record -- "$WORKLOADS/waiters" affinity >truth
	analyse
	assert_between "$(truth sleep)" 1.9 1000
	assert_between "$(spent napper sleep)" "$(calc "0.97 * 2")" "$(calc "1.03 * $(truth sleep)")"
}

test_spinners_on_one_cpu_wait_for_each_other() {
	profile record -- "$WORKLOADS/waiters" spinners 2 >truth
	analyse
	assert_near "$(spent spinner runqueue)" "$(truth runqueue)" 0.12
	assert_near "$(spent spinner user kernel)" "$(truth running)" "(0.12 + $(stolen))"
	assert_between "$(spent spinner runqueue)" 1.8 4
}

test_softirq_work_is_part_of_the_sender() {
	profile record -- "$WORKLOADS/waiters" udp 2 >truth
	analyse
	assert_near "$(spent sender)" "$(truth lifetime)" 0.08
	assert_share ';sendto;.*;net_rx_action_\[k\];' '^sender;' 5
}

test_softirqs_on_an_idle_cpu_are_kernel_time() {
	start -f 9973
	await idle_softirqs_seen
}

idle_softirqs_seen() {
	sprofalyze export -t folded 2>/dev/null >stacks
	grep -qE '^swapper/.*;do_idle_\[k\];.*softirqs?_\[k\]' stacks
}

# For waits the period is 20 ms, so nearly every wait is sampled and not measured.
test_short_waits_add_up_without_bias() {
	local call

	profile record -f 100 -- "$WORKLOADS/waiters" brief 5 >truth
	analyse
	assert_between "$(info .wait_samples)" 100 400
	for call in nanosleep ppoll; do
		assert_sampled ";wait_briefly;$call(;|$)" "$(truth "in-$call")" 100
	done
	assert_near "$(spent fidget)" "$(truth lifetime)" 0.5
}

test_threads_that_live_less_than_a_period_add_up_without_bias() {
	profile record -f 200 -- "$WORKLOADS/waiters" visitors 0 1500 >truth
	analyse
	assert_sampled ';visit;usleep(;|$)' "$(truth in-usleep)" 200
}

test_five_thousand_sleepers_are_all_found_with_a_small_buffer() {
	local duration

	attach crowd 1000 5000
	start -p "$scene" -m 1M --duration 1s
	await status_shows ended
	profile stop
	analyse
	duration=$(info .duration)
	assert_eq "$(jq '[.threads[] | select(.thread == "dozer")] | length' spent.json)" 5000
	assert_near "$(spent dozer)" "5000 * $duration" "50 * $duration"
	assert_share '^dozer;[^[]*;doze;usleep;' '^dozer;' 99
	assert_between "$(sprofalyze activity | wc -l)" 1 40
}

# A recorder that may not raise its priority has the share of one thread, and needs a sixth of
# the crowd's CPU time. At nice 15, the whole crowd weighs as much as 3.5 threads.
test_flood_of_waits_is_thinned_and_still_adds_up() {
	local duration threads

	attach crowd 0.002 100
	threads=("/proc/$scene/task/"*)
	[[ ! -v SHARED_MACHINE ]] || renice "$(nice -n 15 nice)" "${threads[@]##*/}" >/dev/null
	start -p "$scene" -f 9973 --duration 3s
	await status_shows ended
	run profile stop
	assert_match "$err" "so many waits"
	analyse
	assert_lacks "$(<stacks)" 'nanosleep \([0-9]+ bytes\)'
	duration=$(info .duration)
	assert_near "$(spent dozer)" "100 * $duration" "0.03 * 100 * $duration"
}

test_waits_are_the_default_only_for_chosen_processes() {
	local sleeper

	sleep 1000 &
	sleeper=$!
	waits_of() {
		start --duration 100ms "$@" >&2
		await status_shows ended
		profile stop >&2
		run sprofalyze export -t folded --wall --pid "$sleeper" >&2
		((!status)) || assert_match "$status $err" '^1 .*waits were not recorded'
		grep_any -c wait:sleep <<<"$out"
	}
	assert_eq "$(waits_of)" 0
	assert_eq "$(waits_of --wall)" 1
	assert_eq "$(waits_of -p "$sleeper")" 1
	assert_eq "$(waits_of -p "$sleeper" --no-wall)" 0
	assert_eq "$(waits_of -p "$sleeper" -C 0)" 0
	refused 2 "cannot go with -C" profile start --wall -C 0
}

run_tests
