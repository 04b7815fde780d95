#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is said to be saved is there, and nothing else is destroyed unasked.

. "$(dirname "$0")/recorder/common.sh"

contents() {
	md5sum ./* | cut -d' ' -f1 | sort
}

test_file_that_is_moved_is_found() {
	start -f 50
	mv profile.stat.out moved
	run profile stop
	assert_saved "$PWD/moved"
	assert_eq "$(ls -A)" moved
}

test_folder_that_is_removed_loses_nothing() {
	mkdir build
	start -f 50 -o build/out
	rm -r build
	mkdir build
	run profile stop
	assert_saved "$PWD/build/out"

	start -f 50 -o build/out
	rm -r build
	run profile stop
	undo rm "$(refuge)"
	assert_eq "$status" 1
	assert_saved "$(refuge)"
}

test_file_that_is_overwritten_is_not_called_saved() {
	start -f 50
	echo other >profile.stat.out
	run profile stop
	assert_match "$status $err" '^1 .*another program overwrote'
}

test_snapshots_with_the_default_name_all_survive() {
	start --keep 1h -f 50
	profile snapshot
	profile snapshot
	profile snapshot
	run profile stop
	assert_match "$err" 'kept as profile.stat.out.old-2'
	assert_eq "$(info '[.recordings[].description.snapshot] | sort' profile.stat.out*)" \
		'[false,true,true,true]'
}

test_runs_that_fail_at_once_destroy_no_good_profile() {
	local good

	profile record -- true
	profile record -- true
	good=$(contents)
	for _ in 1 2 3 4; do
		run profile record -- env nosuch
		assert_eq "$status" 127
	done
	assert_eq "$(comm -23 <(echo "$good") <(contents))" ""
	# Nor do their own files pile up.
	assert_eq "$(contents | wc -l)" 4
}

test_ordinary_runs_keep_one_older_file() {
	local second

	profile record -- true
	profile record -- true
	second=$(md5sum <profile.stat.out)
	run profile record -- sh -c 'sleep 1.1; exit 1'
	assert_eq "$(md5sum <profile.stat.out.old)" "$second"
	profile record -- true
	assert_eq "$(ls -A)" $'profile.stat.out\nprofile.stat.out.old'
}

test_file_that_is_no_profile_is_never_destroyed() {
	echo new >notes.txt
	echo old >notes.txt.old
	refused 125 'notes.txt.old is not a profile.*move it' profile record -o notes.txt -- true
	refused 1 'notes.txt.old is not a profile' profile start -o notes.txt

	# One that comes when it is too late to refuse.
	start --keep 1h -f 50 -o late
	echo new >late
	echo old >late.old
	profile stop
	assert_eq "$(cat late.old*)" $'new\nold'
}

test_standard_output_gets_the_profile_alone() {
	local name

	for name in /dev/stdout -; do
		profile record -o "$name" -- echo chatter >recorded 2>messages
		assert_match "$(<messages)" '^chatter$'
		undo stop_quietly default
		profile start -f 50 -o "$name" >started
		profile stop
		assert_eq "$(info '[.recordings[].damaged]' recorded started)" '[false,false]'
		assert_eq "$(stat -c %a recorded started | xargs)" '600 600'
	done
	assert_eq "$(profile record -o - -- "$WORKLOADS/brief" 0.1 | info '.samples > 50' -)" true
	assert_eq "$(ls -A)" $'messages\nrecorded\nstarted'
	run sh -c 'profile record -o - -- touch ran >both 2>&1'
	assert_match "$status $(<both)" '^125 .*send standard error elsewhere'
}

test_stop_says_that_the_recorder_was_killed() {
	start -f 50
	kill -KILL "$recorder"
	await has_ended "$recorder"
	assert_match "$(profile status)" "^default: ended .*process $recorder, was killed"
	run profile stop
	assert_match "$status $err" "^1 .*was killed.* are in $PWD/profile.stat.out$"
	refused 1 'nothing to stop' profile stop
}

run_tests
