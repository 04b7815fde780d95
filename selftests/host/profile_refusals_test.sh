#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each way to fail has its own message, names a remedy, and touches nothing.

. "$(dirname "$0")/recorder/common.sh"

test_already_running() {
	start -f 20 -o first.out
	mkdir elsewhere
	cd elsewhere || exit
	echo older >profile.stat.out
	refused 1 'already running.*profile stop.*--name' profile start
	refused 1 'another recording is writing.*-o' profile start --name b -o ../first.out
	refused 1 "nothing to stop.*'b'.*default" profile stop --name b
}

test_nothing_to_stop() {
	refused 1 'nothing to stop.*profile start' profile stop
	refused 1 "no recording 'x'" profile status --name x
	assert_eq "$(profile status)" "No recording is running."
}

test_bad_rate() {
	refused 2 "'fast' is not a rate" profile start -f fast
	refused 2 "'0' is not a rate" profile start -f 0
	refused 2 '1000000 Hz is out of range.*-f from 1 to' profile start -f 1000000
	refused 2 'rate code from 3 to 15' profile start --rtc -f 997
}

test_other_bad_values() {
	refused 2 "'soon' is not a time" profile start --delay soon
	refused 2 'above zero' profile start --duration 0
	refused 2 'depth of 99999 is out of range' profile start --depth 99999
	refused 2 'not a list of CPUs' profile start -C 3-1
	refused 2 'no CPU 8000' profile start -C 0,8000
	refused 2 "no process.* is called 'x'" profile start -p 1,x
	refused 2 "'0' is not a process ID" profile start -p 1,0
	refused 2 'names no process' profile start -p ''
	refused 1 'no process 2000000000' profile start -p 2000000000
	refused 2 'cannot name a recording' profile start --name ../x
	refused 125 "no user 'no-such-user'" profile record --user no-such-user true
}

test_bad_usage() {
	refused 2 '^Usage' profile
	refused 2 "'begin' is not a command" profile begin
	refused 2 "unknown option '--fast'" profile start --fast
	refused 2 '-o needs a value' profile start -o
	refused 2 "not 'now'" profile stop now
	refused 2 "'stop' does not take --output" profile stop -o x
	refused 125 'needs a command' profile record
	assert_match "$(profile record --help)" '^Usage'
}

test_unwritable_file() {
	mkdir folder readonly
	mount -t tmpfs -o ro tmpfs readonly
	undo umount readonly
	refused 1 'cannot write.*No such file.*-o' profile start -o missing/out
	refused 1 'cannot write.*Read-only.*-o' profile start -o readonly/out
	refused 1 'is a folder' profile start -o folder
	refused 125 'cannot write' profile record -o missing/out -- touch ran
}

test_link_of_another_user_is_not_followed() {
	mkdir private
	echo precious >private/file
	ln -s private/file to-file
	ln -s private to-folder
	ln -s to-folder ours
	mkfifo pipe
	chown -h 65534 to-file to-folder pipe
	refused 1 'link that belongs to user 65534' profile start -o to-file
	refused 1 'link that belongs to user 65534' profile start -o to-folder/file
	refused 1 'link that belongs to user 65534' profile start -o ours/file
	refused 1 'belongs to user 65534' profile start -o pipe
	assert_eq "$(ls -A private) $(<private/file)" "file precious"
}

test_full_disk_at_the_start() {
	small_disk
	echo older >disk/out
	cat /dev/zero >disk/filler || true
	refused 1 'disk is full.*free some space' profile start -o disk/out
}

test_disk_that_fills_ends_the_recording_and_the_file_opens() {
	local kept

	small_disk
	"$WORKLOADS/brief" 300 &
	start -p $! -o disk/out
	await status_shows ' [1-9][0-9]* samples kept'
	cat /dev/zero >disk/filler || true
	await has_ended "$recorder"
	assert_match "$(profile status)" 'ended because the disk is full'
	run profile stop
	assert_eq "$status" 1
	assert_match "$err" 'ended early: the disk is full'
	kept=$(sed -E 's/.* ([0-9]+) samples kept.*/\1/' <<<"$out")
	assert_eq "$(info .samples disk/out)" "$kept"
}

test_command_that_cannot_run() {
	echo older >profile.stat.out
	refused 127 "cannot run 'no-such-command'" profile record -- no-such-command
	refused 126 'cannot run.*Permission denied' profile record -- ./profile.stat.out
}

run_tests
