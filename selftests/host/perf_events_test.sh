#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf back end on this machine's kernel, against the workloads' own clocks. Root
# records as nobody, unless a case says otherwise.

# shellcheck source=selftests/profile/lib.sh
. "$(dirname "$(realpath "$0")")/../profile/lib.sh"

PARANOID=$(cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null || echo 2)
user=()

# prepare WORKLOAD...: copies what nobody may be unable to reach into the current directory.
prepare() {
	local name

	chmod 777 .
	cp "$(command -v profile)" .
	for name; do
		cp "$WORKLOADS/$name" .
	done
	((EUID)) || user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	user+=(env "HOME=$PWD" "XDG_CACHE_HOME=$PWD" "XDG_RUNTIME_DIR=" "TMPDIR=$PWD")
	"${user[@]}" perf stat -e cpu-clock:u true &>/dev/null || skip "perf_event_open is forbidden here"
}

needs_level_2() {
	((PARANOID == 2)) || skip "needs kernel.perf_event_paranoid at 2"
}

perf_record() {
	"${user[@]}" ./profile record --backend perf "$@" >truth
	fold_stacks
}

# seconds REGEX: the time in the stacks that match.
seconds() {
	calc "$(samples "$1") * $(described '.events[0].period') / 1e9"
}

# assert_time REGEX SECONDS: within four deviations. A busy machine may have lost samples.
assert_time() {
	local slack

	slack=$(calc "4 * sqrt($2 / 997) + 0.02 * $2")
	assert_between "$(seconds "$1")" \
		"$(calc "$2 - $slack - $(info .lost_weight) / 1e9")" "$(calc "$2 + $slack + $(stolen)")"
}

has_ended_by() {
	[[ $(info '.recordings[0].end_reason') == *"$1" ]]
}

# is_asleep PID: for good, if it has said that it is ready.
is_asleep() {
	[[ -s ready ]] && grep -q '^State:.S' "/proc/$1/status"
}

test_known_split_has_whole_stacks_and_no_ticks() {
	prepare split
	perf_record -- ./split 1.2
	assert_time ';alpha;major_part;work' "$(truth major_part)"
	assert_time ';beta;minor_part;work' "$(truth minor_part)"
	assert_share ';start_thread;(alpha|beta);' ';work' 100
	assert_eq "$(described '[.backend, .ticks]')" '["perf",null]'
	assert_balanced
}

test_time_in_the_kernel_is_one_frame() {
	local system stalls

	needs_level_2
	prepare brief
	# The shell's "times" is getrusage().
	perf_record -- bash -c 'timeout 0.7 dd if=/dev/zero of=/dev/null bs=1M; times >used
		./brief 0.4; times >>used'
	mapfile -t system < <(sed -nE '2~2s/.* 0m([0-9]+)[.,]([0-9]+)s$/\1.\2/p' used)
	assert_time '^dd;\[kernel, not sampled\]' "${system[0]}"
	assert_time ';main;brief' "$(truth brief)"
	# On a busy machine it has system time too, in others' interrupts. And ticks that a
	# virtual machine's host holds up look like those that the kernel drops.
	stalls=$(awk '$1 == "brief" { print 4 * sqrt($3) }' truth)
	assert_between "$(seconds '^brief;\[kernel, not sampled\]')" 0 \
		"$(calc "0.1 * $(truth brief) + ${system[1]} - ${system[0]} + $stalls + $(stolen)")"
}

# The cycle does not divide the scheduler's tick. If it did, each slice on a busy machine
# would begin at one phase, and the share would scatter three times as widely.
test_loop_locked_to_the_period_cannot_hide() {
	local period

	prepare shapes
	perf_record -f 1373 -- ./shapes periodic 2 728332
	period=$(described '.events[0].period')
	assert_between "$(calc "sqrt(($period / 728332 - 1) ^ 2)")" 0.00999 0.02001
	assert_between "$(calc "$(samples ';periodic;tenth') / $(samples ';periodic;(tenth|rest)')")" \
		0.05 0.15
}

# Each cause has the time that the program measured, within 3 points, and its line.
check_naps() {
	local cause slack

	sprofalyze activity --json --tid "$(truth pid)" >spent.json
	slack=$(calc "0.03 * $(truth lifetime)")
	for cause; do
		assert_between "$(jq ".threads[0].seconds.$cause" spent.json)" \
			"$(calc "$(truth "$cause") - $slack")" \
			"$(calc "$(truth "$cause") + $slack")"
		assert_eq "$(jq ".processes[0].lines.${cause}[0].line" spent.json)" \
			"$(truth "line-$cause")"
	done
}

test_long_waits_have_their_lines_and_short_ones_are_unknown() {
	needs_level_2
	prepare napper
	perf_record -- ./napper 8
	check_naps poll lock pipe network child
	sprofalyze export -t folded --wall --tid "$(truth pid)" >stacks
	assert_time ';main;go_round;usleep;.*\[wait:sleep\]' "$(truth sleep)"
	assert_between "$(jq '.threads[0].seconds.unknown' spent.json)" 0.002 \
		"$(calc "$(truth short) + 0.03 * $(truth lifetime)")"
	assert_eq "$(jq -r '.processes[0].lines.unknown[0].function' spent.json)" '[no stack]'
	assert_eq "$(jq -c '[.truncated_by_reason.not_taken, .kernel_truncated, .stackless > 0]' spent.json)" \
		'[null,0,true]'
}

test_thread_that_sleeps_through_the_shortest_recording_has_its_stack() {
	prepare waiters
	mkfifo -m 666 input
	"${user[@]}" ./waiters attach <>input >ready &
	await is_asleep $!
	"${user[@]}" ./profile start --backend perf --name "pause-$$" --duration 1ms -p $!
	await has_ended_by "has passed"
	"${user[@]}" ./profile stop --name "pause-$$"
	sprofalyze export -t folded --wall --tid $! >stacks
	assert_match "$(<stacks)" '^waiters;[^[]*;never_wakes;pause;.*\[wait:sleep\] [0-9]+$'
}

test_root_gets_the_stacks_of_short_waits() {
	((EUID == 0)) || skip "needs root"
	prepare napper
	user=()
	perf_record -- ./napper 4
	[[ $(described .lacks) != *"kernel stacks"* ]] || skip "needs root, with its capabilities"
	check_naps poll lock pipe network child
	sprofalyze export -t folded --wall --tid "$(truth pid)" >stacks
	assert_between "$(samples ';main;blink;usleep;.*schedule.*\[wait:sleep\]')" 4 100000
	assert_eq "$(samples 'wait:unknown')" 0
}

# Unlike the recorder of "profile start", this one is in the crowd's session, so no autogroup
# gives it a share of its own.
test_roots_recorder_keeps_up_with_a_flood_of_waits() {
	((EUID == 0)) || skip "needs root"
	[[ $(nice -n -1 nice) != "$(nice)" ]] || skip "needs root, with its capabilities"
	need_perf_events
	run profile record --backend perf -f 9973 -- timeout 2 "$WORKLOADS/waiters" crowd 0.002 200
	assert_eq "$status" 124
	assert_match "$err" "so many waits"
	# A twentieth of one CPU's ticks.
	assert_between "$(info .lost)" 0 1000
}

test_short_processes_are_named_and_what_they_lack_is_counted() {
	prepare brief
	# Their lengths span a period, or all could end just after a sample.
	# shellcheck disable=SC2016
	perf_record -- bash -c 'for i in {250..349}; do ./brief "0.00$i"; done'
	assert_share ';main;brief' '^brief;.*;main' 95
	assert_eq "$(info '.truncated_by_reason.no_maps // 0')" 0
	# Each runs for half a period, on average, after its last sample.
	assert_between "$(info .unsampled_weight)" 10e6 400e6
	assert_between "$(calc "$(seconds '^brief;') + ($(info '.unsampled_weight + .lost_weight')) / 1e9")" \
		"$(truth brief)" "$(calc "$(truth brief) + 1")"
}

has_named_brief() {
	sprofalyze export -t folded 2>/dev/null >early
	grep -q ';main;brief' early
}

test_program_that_is_rewritten_never_has_the_others_names() {
	prepare brief brief-decoy
	chmod 777 brief*
	mkfifo -m 666 go
	(trap 'echo >go' EXIT && await has_named_brief) &
	perf_record -- bash -c 'cp brief one; ln one two; ./one 0.2
		read -r <go; cp brief-decoy one; ./one 0.1 >/dev/null; ./two 0.1 >/dev/null'
	assert_time ';main;brief' "$(truth brief)"
	assert_time ';main;decoy' 0.2
}

# The program is overwritten before the recorder has seen it run.
test_stopped_recorder_counts_its_losses_and_guesses_nothing() {
	prepare brief brief-decoy
	# shellcheck disable=SC2016
	run "${user[@]}" ./profile record --backend perf -- bash -c 'cp brief one; kill -STOP $PPID
		./one 0.6; cp brief-decoy one; kill -CONT $PPID'
	assert_eq "$status" 0
	fold_stacks
	assert_eq "$(samples decoy)" 0
	assert_match "$(sprofalyze info)" 'one: it was replaced or rewritten'
	assert_between "$(info '.samples + .lost')" 540 720
	assert_between "$(info .lost)" 300 720
	assert_between "$(samples 'not sampled')" 0 60
	assert_balanced
}

# The ring is full from before the shell becomes "sleep" until 0.3 s after.
test_sleep_that_begins_while_switches_are_lost_has_its_cause() {
	local cpu

	prepare pingpong
	cpu=$(awk '{ print $39 }' /proc/self/stat)
	# shellcheck disable=SC2016
	run "${user[@]}" ./profile record --backend perf -- taskset -c "$cpu" bash -c 'kill -STOP $PPID
		./pingpong 30000; (sleep 0.3; kill -CONT $PPID) & exec sleep 3'
	assert_eq "$status" 0
	assert_match "$err" "no room for some context switches"
	sprofalyze activity --json >spent.json
	assert_between "$(jq '[.threads[].seconds.sleep] | max' spent.json)" 1.5 3.5
	assert_between "$(jq '[.threads[].seconds.runqueue] | max' spent.json)" 0 1.5
}

test_running_process_is_followed_with_its_threads_until_it_ends() {
	prepare split
	mkfifo -m 666 go
	"${user[@]}" bash -c 'echo >go; read -r <go; ./split 0.6; true' >truth &
	read -r <go
	"${user[@]}" ./profile start --backend perf --name "follow-$$" -p $!
	echo >go
	wait $!
	await has_ended_by "have ended"
	"${user[@]}" ./profile stop --name "follow-$$"
	fold_stacks
	assert_time ';alpha;major_part;work' "$(truth major_part)"
	assert_time ';beta;minor_part;work' "$(truth minor_part)"
}

# Such a thread both inherits the events and is given its own.
test_threads_born_while_it_attaches_count_once() {
	prepare latecomers
	"${user[@]}" ./latecomers go >truth &
	await grep -qx latecomers "/proc/$!/comm"
	"${user[@]}" ./profile start --backend perf --name "late-$$" -p $!
	: >go
	wait $!
	"${user[@]}" ./profile stop --name "late-$$"
	fold_stacks
	assert_between "$(calc "$(info '.weight + .unsampled_weight + .lost_weight') / 1e9 / $(truth late)")" \
		0.9 1.15
	assert_between "$(sprofalyze activity --json | jq '[.threads[] | select(.tid != .pid) | .seconds.user] | max')" \
		0.008 0.016
}

is_recording() {
	[[ $("${user[@]}" ./profile status --name "$1") == "$1: recording"* ]]
}

# The kernel does not enable the event of a thread that is being born at that moment.
test_threads_born_as_the_recording_begins_are_sampled() {
	prepare successors
	"${user[@]}" ./successors start stop >truth &
	await grep -qx successors "/proc/$!/comm"
	"${user[@]}" ./profile start --backend perf --name "born-$$" --delay 300ms -p $!
	: >start
	await is_recording "born-$$"
	: >stop
	wait $!
	"${user[@]}" ./profile stop --name "born-$$"
	fold_stacks
	assert_time ';hand_over;finish' "$(truth finish)"
	assert_between "$(info .lost)" 0 300
}

test_running_process_that_stays_in_the_kernel_does_not_look_idle() {
	needs_level_2
	prepare
	"${user[@]}" dd if=/dev/urandom of=/dev/null bs=256M &
	await grep -qx dd "/proc/$!/comm"
	"${user[@]}" ./profile start --backend perf --name "dd-$$" -p $!
	sleep 0.5
	"${user[@]}" ./profile stop --name "dd-$$"
	assert_between "$(sprofalyze activity --json | jq '.seconds | (.kernel + .runqueue) / add')" 0.9 1
	assert_between "$(sprofalyze activity --json | jq '.seconds.kernel + .seconds.runqueue')" 0.4 1000
	assert_between "$(sprofalyze activity --json | jq .seconds.kernel)" 0.01 1000
}

test_mount_is_free_once_its_program_has_been_copied() {
	((EUID == 0)) || skip "needs root"
	unshare -m true || skip "needs root, with its capabilities"
	prepare brief
	mkdir disk
	unshare -m ./profile record --backend perf -- sh -ec 'mount -t tmpfs tmpfs disk
		cp brief disk; disk/brief 0.3; umount disk' >truth
	fold_stacks
	assert_time ';main;brief' "$(truth brief)"
}

test_hang_shows_in_a_snapshot_with_its_arguments() {
	local waited

	prepare
	mkfifo -m 666 never.txt
	"${user[@]}" cat never.txt &
	await grep -qx cat "/proc/$!/comm"
	"${user[@]}" ./profile start --backend perf --name "hang-$$" --keep 10s -p $!
	undo "${user[@]}" ./profile stop --name "hang-$$"
	sleep 1
	"${user[@]}" ./profile snapshot --name "hang-$$" -o hang.out
	waited=$(sprofalyze activity --json hang.out | jq '.threads[0].seconds.pipe')
	assert_between "$waited" 1 "$(calc "$(info .duration hang.out) + 0.001")"
	assert_match "$(sprofalyze activity hang.out)" 'cat never.txt'
}

test_setuid_program_is_reported_as_missing() {
	((EUID == 0)) || skip "needs root"
	prepare brief
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "$PWD is on a nosuid mount"
	chown 65533 brief
	chmod 4755 brief
	run "${user[@]}" ./profile record --backend perf -- ./brief 0.4
	assert_match "$err" 'brief and its children are not recorded'
}

# refuses REGEX OPTION...
refuses() {
	run "${user[@]}" ./profile record --backend perf "${@:2}" -- true
	assert_eq "$status" 125
	assert_match "$err" "$1"
	[[ ! -e profile.stat.out ]]
}

test_what_it_cannot_do_is_refused_by_name() {
	prepare
	refuses 'cannot do --nmi; it needs the module' --nmi
	refuses 'cannot do --cover; it needs the module' --cover vfs_read
	refuses 'cannot record the probe kprobe:vfs_read' -e kprobe:vfs_read
}

test_what_the_user_may_not_do_has_its_remedy() {
	needs_level_2
	prepare
	refuses 'context-switches happens in the kernel.*perf_event_paranoid=1' -e context-switches
	run "${user[@]}" ./profile start --backend perf --name "refused-$$"
	assert_match "$err" 'may not profile the whole system.*perf_event_paranoid=0'
	user=(prlimit --memlock=0 "${user[@]}")
	refuses "more than this user may lock.*smaller -m.*ulimit -l" -m "$((16 * $(nproc --all)))M"
}

test_seccomp_filter_is_named() {
	run "$TOOLS/forbid_perf" profile record --backend perf -- true
	assert_match "$err" 'a seccomp filter forbids perf events.*--cap-add PERFMON'
}

run_tests
