#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the recorder's helper processes can do and see, and what their end costs.

. "$(dirname "$0")/recorder/common.sh"

# preload NAME COMMAND...: runs it with the library of recorder/NAME.c.
preload() {
	cc -D_GNU_SOURCE -shared -fPIC -o "$1.so" "$TEST_DIR/recorder/$1.c"
	LD_PRELOAD=$PWD/$1.so ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0 "${@:2}"
}

# start_wayward LETTER...: samples a program for each.
start_wayward() {
	local letter files=()

	for letter; do
		cat "$WORKLOADS/brief" <(printf %s "$letter") >"$letter"
		files+=("$PWD/$letter")
	done
	IFS=: eval 'export REPLAY_FILES="${files[*]}"'
	preload wayward_parser start
}

has_read() {
	(($(info '.objects | length') > $1))
}

problem_of() {
	info ".objects[] | select(.path == \"$PWD/$1\") | .problem"
}

is_confined() {
	grep -q '^Seccomp:.2' "/proc/$(pgrep -P "$recorder" -x "$1")/status"
}

# How often the sampled thread's name is in the memory of process $1.
mentions() {
	python3 - "$1" <<-'EOF'
		import os, re, sys
		pid, count = sys.argv[1], 0
		memory = open(f"/proc/{pid}/mem", "rb", 0)
		pattern = r"^(\w+)-(\w+) rw.*?^Rss: +(\d+)"
		for start, end, resident in re.findall(pattern, open(f"/proc/{pid}/smaps").read(), re.M | re.S):
		    start, end = int(start, 16), int(end, 16)
		    # A sanitizer's shadow is far larger, and holds no data.
		    if int(resident) and end - start < 1 << 27:
		        count += os.pread(memory.fileno(), end - start, start).count(b"unwritten")
		print(count)
	EOF
}

test_parser_that_opens_a_file_or_a_socket_is_killed_and_the_recording_goes_on() {
	start_wayward o s x
	await has_read 3
	status_shows '^default: recording'
	stop
	assert_match "$(problem_of o)" 'died: Bad system call'
	assert_match "$(problem_of s)" 'died: Bad system call'
	assert_between "$(samples '^unwritten;_start;f1')" 1 1000000
	assert_balanced
}

test_helper_that_may_read_files_cannot_open_one_for_writing() {
	cat "$WORKLOADS/tripper" <(printf w) >w
	assert_match "$(preload wayward_parser profile list ./w)" '^sdt:'
}

test_no_helper_holds_a_sample() {
	local helper

	start_wayward h
	await is_confined profile-digest
	assert_between "$(mentions "$recorder")" 1 1000000
	assert_eq "$(ps -o comm= --ppid "$recorder" | sort | xargs)" \
		'profile-digest profile-sync sprof-helper'
	for helper in $(pgrep -P "$recorder"); do
		assert_eq "$(mentions "$helper")" 0
	done
	is_confined profile-sync
	helper=$(pgrep -P "$recorder" -x profile-digest)
	assert_match "$(<"/proc/$helper/status")" '^Uid:.65534.65534.65534.65534'
	assert_match "$(<"/proc/$helper/status")" '^CapPrm:.0*$'
	kill -KILL "$helper"
}

test_recording_begins_once_the_fork_server_is_ready() {
	SERVER_GOES_ON=$PWD/ready preload slow_server start
	stop
	assert_between "$(described '.started / 1e9')" "$(date -r ready +%s.%N)" "$EPOCHREALTIME"
}

test_fork_server_that_is_killed_is_replaced() {
	REPLAY_FILES=$WORKLOADS/brief start --delay 1s
	pkill -KILL -P "$recorder" -x sprof-helper
	await has_read 1
	stop
	assert_between "$(samples ';_start;f1')" 1 1000000
}

test_helpers_end_with_a_recorder_that_is_killed() {
	local helper helpers

	start_wayward h
	await is_confined profile-digest
	helpers=$(pgrep -P "$recorder")
	kill -KILL "$recorder"
	for helper in $helpers; do
		await has_ended "$helper"
	done
	undo rm /run/sprof/default.sock
}

test_program_that_is_deleted_is_copied_into_the_cache() {
	cp "$WORKLOADS/brief" program
	SPROF_CACHE_PATH=$PWD/cache REPLAY_FILES=$PWD/program start
	await has_read 1
	rm program
	profile stop
	cmp "$WORKLOADS/brief" "cache/binaries/$(sha256sum <"$WORKLOADS/brief" | cut -c-64).0"
}

run_tests
