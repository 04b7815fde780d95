#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Under profile record, a command gets the signals that it would get alone, and so does its caller.

. "$(dirname "$0")/lib.sh"

# catch SIGNAL [WRAPPER]...: starts a recording of the catcher, in a process group of its own.
catch() {
	rm -f ready
	env --default-signal setsid "${@:2}" profile record -f 50 -- \
		"$WORKLOADS/catcher" "$(kill -l "$1")" >count &
	await test -e ready
}

assert_caught_once() {
	wait $! || status=$?
	assert_eq "$(<count)" 1
	assert_eq "$(info '.recordings[0].end_reason')" "the command ended"
}

test_signal_to_the_group_comes_once() {
	local signal

	# A real-time signal is never merged with its twin.
	for signal in TERM INT RTMIN; do
		catch "$signal"
		kill -s "$signal" -- "-$!"
		assert_caught_once
	done
}

test_signal_from_timeout_comes_once() {
	catch TERM timeout 1h
	# As if the time had passed.
	kill -ALRM $!
	assert_caught_once
	assert_eq "$status" 124

	# It signals both its child and the group, and these two are not merged.
	rm ready
	env --default-signal timeout -s RTMIN 1h "$WORKLOADS/catcher" "$(kill -l RTMIN)" >alone &
	await test -e ready
	kill -ALRM $!
	wait $! || :
	catch RTMIN timeout -s RTMIN 1h
	kill -ALRM $!
	wait $! || :
	assert_eq "$(<count)" "$(<alone)"
}

test_any_signal_to_the_recorder_is_passed_on() {
	local signal

	for signal in ALRM RTMIN WINCH; do
		catch "$signal"
		kill -s "$signal" $!
		assert_caught_once
	done
}

test_signal_by_name_is_passed_on() {
	catch USR1
	pkill -USR1 -f '^profile record'
	assert_caught_once
	catch USR1
	pkill -USR1 -x profile
	assert_caught_once
}

test_ctrl_c_ends_a_shell_loop() {
	env --default-signal setsid bash -c 'for i in 1 2; do
		profile record -f 50 -- sh -c "[ ! -e ready ] || exit; touch ready; exec sleep 300"
		touch went-on; done' &
	await test -e ready
	kill -INT -- "-$!"
	wait $! || status=$?
	assert_eq "$status $(echo went-*)" "130 went-*"
	assert_eq "$(info '.recordings[0].damaged')" false
}

# The pipe holds the start up, once the name is taken.
test_ctrl_c_during_the_start_leaves_nothing() {
	local verb

	mkfifo pipe
	for verb in start 'record true'; do
		# shellcheck disable=SC2086
		set -- $verb
		env --default-signal setsid profile "$1" -o pipe "${@:2}" &
		await compgen -G '/run/sprof/*.sock'
		kill -INT -- "-$!"
		wait $! || :
		await eval '! pgrep -x "profile|sprof-signals" -r R,S,D'
		assert_eq "$(ls -A /run/sprof)" ""
	done
}

# A frozen disk holds the start up while it makes the file.
test_ctrl_c_before_the_file_has_its_name_leaves_nothing() {
	[[ $SPROF_DISK ]] || skip "needs a slow disk in SPROF_DISK"
	mkdir "$SPROF_DISK/early"
	undo rm -r "$SPROF_DISK/early"
	fsfreeze -f "$SPROF_DISK"
	env --default-signal setsid profile record -o "$SPROF_DISK/early/out" -- true &
	await grep -q 'rwsem' "/proc/$!/wchan"
	kill -INT -- "-$!"
	fsfreeze -u "$SPROF_DISK"
	wait $! || status=$?
	assert_eq "$status $(ls -A "$SPROF_DISK/early")$(ls -A /run/sprof)" "130 "
}

run_tests
