#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# profile mark and profile top.

. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/../lib/terminal.sh"

marks() {
	info '[.recordings[0].marks[].text]' "$@"
}

test_command_marks_its_own_phases() {
	# shellcheck disable=SC2016
	record -- sh -c '"$0-decoy" 0.3; profile mark "warmed up"; "$0" 0.3' \
		"$WORKLOADS/brief"
	assert_eq "$(marks)" '["warmed up"]'

	sprofalyze export -t folded --time ',warmed up' >stacks
	assert_eq "$(samples '^brief;')" 0
	assert_between "$(samples '^brief-decoy;')" 50 100000
	sprofalyze export -t folded --time 'warmed up,' >stacks
	assert_eq "$(samples '^brief-decoy;')" 0
	assert_between "$(samples '^brief;')" 50 100000
}

test_mark_goes_to_the_recording_that_is_meant() {
	refused 1 'no recording is running' profile mark x
	refused 1 "'a' is not running" profile mark x --name a
	refused 2 'comma' profile mark x,y

	undo stop_quietly a
	undo stop_quietly b
	profile start -f 20 --name a -o a.out
	profile mark only
	profile start -f 20 --name b -o b.out --delay 1h
	run profile mark x
	assert_match "$status $err" '^1 .*--name one of: a, b$'
	run profile mark x --name b
	assert_match "$status $err" '^1 .*--delay has not passed'
	profile stop --name b

	start -f 20
	profile mark default
	profile mark named --name a
	profile stop
	profile stop --name a
	assert_eq "$(marks a.out) $(marks)" '["only","named"] ["default"]'
}

# open_top [OPTION]...: its process is $top, and its TMPDIR is ./tmp.
open_top() {
	mkdir -p tmp
	undo close_terminal
	open_terminal env TMPDIR="$PWD/tmp" profile top -f 100 "$@"
	sees '^Samples:'
	top=$(profile status | sed -n 's/^top-.*, process //p')
}

assert_nothing_left() {
	await status_shows '^No recording'
	assert_eq "$(find tmp -mindepth 1; find . -name 'profile.stat.*')" ""
}

test_top_shows_what_runs_and_leaves_no_file() {
	refused 1 'needs a terminal' profile top
	open_top
	"$WORKLOADS/brief" 0.5 >truth
	press a / b r i e f Enter
	sees '%.* brief +brief '
	press q
	assert_eq "$(exit_status)" 0
	assert_nothing_left
}

test_top_completes_its_file_on_a_signal() {
	open_top -o kept.out
	kill -TERM "$top"
	assert_eq "$(exit_status)" 0
	assert_eq "$(info '.recordings[0].end_reason' kept.out)" "it was stopped"
}

test_killed_top_takes_its_view_along() {
	local viewer

	open_top
	viewer=$(pgrep -P "$top" -x sprofalyze)
	kill -KILL "$top"
	await has_ended "$viewer"
	assert_nothing_left
}

run_tests
