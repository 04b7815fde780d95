#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# start, stop, status and mark: options, side-by-side recordings, and rough handling.

. "$(dirname "$0")/recorder/common.sh"

test_recorder_holds_nothing_of_the_caller() {
	undo stop_quietly default
	# The substitution returns only once every end of its pipe is closed.
	assert_match "$(profile start -f 20 2>&1 7>&1)" '^Recording to profile.stat.out'
	recorder=$(profile status | sed -n 's/.*, process //p')
	assert_eq "$(readlink "/proc/$recorder/cwd")" /
	assert_eq "$(ps -o sid= -p "$recorder" | xargs)" "$recorder"
}

test_rates_and_sizes_are_spelled_many_ways() {
	local options want

	while IFS='|' read -r options want; do
		# shellcheck disable=SC2086
		profile record $options --delay 1h -- true 2>err
		assert_eq "$(described '"\(.events[0].frequency) \(.memory)"')" "$want"
	done <<-EOF
		--rtc -C 0 -m 2|1024 2097152
		-f 10 --rtc -C 0 -m 512kib|64 524288
		--frequency 10 --cpu 0 --memory 1MB|10 1048576
	EOF
	assert_match "$(<err)" '10 samples a second.*64 Hz.*--rtc'
}

test_nothing_is_sampled_during_the_delay() {
	start --delay 1h
	"$WORKLOADS/brief" 0.1
	assert_match "$(profile status)" 'default: waiting'
	assert_match "$(profile stop)" ' 0.0 s, 0 samples kept'
	assert_eq "$(info .samples)" 0
}

test_delay_then_duration_end_by_themselves() {
	"$WORKLOADS/brief" 300 &
	profile start -p $! --delay 200ms --duration 0.7s
	undo stop_quietly default
	await status_shows 'ended because --duration'
	assert_match "$(profile stop)" 'ended because --duration'
	assert_between "$(info '.recordings[0].duration')" 0.7 60
	assert_between "$(info .samples)" 1 60000
}

test_max_size_ends_the_recording() {
	"$WORKLOADS/brief" 300 &
	profile start -p $! --max-size 4K
	undo stop_quietly default
	await status_shows 'ended because the file reached --max-size'
	assert_between "$(stat -c %s profile.stat.out)" 4096 100000
	assert_balanced
}

test_terminated_recorder_completes_the_file() {
	start -f 20
	kill "$recorder"
	await has_ended "$recorder"
	assert_match "$(info '.recordings[0].end_reason')" signal
}

test_named_recordings_and_record_run_side_by_side() {
	start -f 50
	profile start -f 50 --name other -o other.out
	undo stop_quietly other
	profile record -f 50 -o third.out -- profile status >seen
	assert_eq "$(grep -o '^[a-z]*' seen | xargs)" "default other record"
	assert_match "$(profile stop --name other)" '/other.out: '
	assert_match "$(profile status)" '^default: recording'
}

test_one_of_many_racing_starts_wins() {
	local i

	undo stop_quietly default
	for i in 1 2 3 4 5 6; do
		{ profile start -f 20 -m 2 -o "$i.out" || :; } >"$i.log" 2>&1 &
	done
	wait
	assert_eq "$(cat ./*.log | grep -c 'already running')" 5
	assert_match "$(find . -type f ! -name '*.log' -printf '%f ')" '^[1-6].out $'
}

test_file_is_private_and_belongs_to_the_user_behind_sudo() {
	echo older >profile.stat.out
	umask 0
	SUDO_UID=4242 SUDO_GID=4343 start --delay 1h
	profile stop
	assert_eq "$(stat -c '%a %u %g' profile.stat.out)" "600 4242 4343"
	assert_eq "$(<profile.stat.out.old)" older
}

test_devices_pipes_and_own_links_stay_what_they_are() {
	mknod null c 1 3
	mkfifo pipe
	ln -s target link
	cat pipe >piped &
	for file in null pipe link; do
		profile record --delay 1h -o "$file" -- true
	done
	wait
	profile record --delay 1h -o /dev/stdout -- true | cat >stdout
	assert_eq "$(stat -c %F null pipe link | xargs)" \
		"character special file fifo symbolic link"
	assert_eq "$(info '.recordings | length' piped target stdout)" 3
}

test_every_period_has_its_sample_on_its_side_of_a_mark() {
	start -f 100
	await status_shows ' [1-9][0-9]+ samples kept'
	profile mark half
	stop
	assert_eq "$(info '.samples - (.recordings[0].duration * 100 | floor)')" 0
	assert_eq "$(sprofalyze --json --time ,half | jq .samples)" \
		"$(info '.recordings[0].marks[0].time * 100 | floor')"
	assert_balanced
}

test_mark_needs_a_recording_that_is_sampling() {
	refused 1 'nothing to mark' profile mark early
	start --delay 1h
	run profile mark early
	assert_match "$status $err" '^1 .*--delay has not passed'
}

run_tests
