#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recorder without root: its control directory, its cache and its helpers.

. "$(dirname "$0")/recorder/common.sh"

# IDs that nobody else on this machine has, since /tmp is shared.
ME=$((2000000 + $$))
OTHER=$((ME + 5000000))
DIRECTORY=/tmp/sprof-$ME

as() {
	setpriv --reuid "$1" --regid "$1" --clear-groups \
		env -u XDG_CACHE_HOME -u SPROF_CACHE_PATH HOME="$PWD" "${@:2}"
}

# Other users may not reach the build folder.
become_user() {
	cp "$(command -v profile)" "$WORKLOADS/brief" .
	chown "$ME" .
	undo sh -c "rm -rf $DIRECTORY $DIRECTORY.* /tmp/sprof-$OTHER"
	undo as "$ME" ./profile stop
}

test_a_users_recording_is_reached_by_that_user_alone() {
	become_user
	as "$ME" sh -c 'umask 0; ./profile start --keep 1m'
	as "$ME" env -i ./profile mark here
	as "$ME" env TMPDIR=/var/tmp XDG_RUNTIME_DIR="$PWD" ./profile snapshot -o early.out
	assert_eq "$(stat -c '%a %u' "$DIRECTORY" early.out | xargs)" "700 $ME 600 $ME"

	assert_eq "$(profile status)" 'No recording is running.'
	assert_match "$(as "$OTHER" ./profile status)" '^No recording of yours'
	refused 1 'nothing to stop' as "$OTHER" ./profile stop
	refused 2 'denied' as "$OTHER" env LC_ALL=C ls "$DIRECTORY"
	as "$ME" ./profile stop
	assert_eq "$(info '[.recordings[0].marks[].text]')" '["here"]'
}

test_names_that_another_user_took_first_are_passed_over() {
	become_user
	install -d -o "$ME" -m 700 bait
	as "$OTHER" mkdir -m 777 "$DIRECTORY"
	as "$OTHER" ln -s "$PWD/bait" "$DIRECTORY.1"
	as "$OTHER" mkfifo "$DIRECTORY.2"
	as "$ME" ./profile start
	assert_eq "$(find "$DIRECTORY" "$DIRECTORY".* bait -type s)" "$DIRECTORY.3/default.sock"

	# Nor is the recording lost when those names come free.
	rm -r "$DIRECTORY" "$DIRECTORY".[12]
	assert_match "$(as "$ME" ./profile status)" '^default: recording'
}

test_a_tmp_that_lacks_the_sticky_bit_is_refused() {
	become_user
	refused 1 'could replace.*chmod \+t /tmp' unshare -m sh -c "exec 3<profile
		mount -t tmpfs -o mode=777 tmpfs /tmp
		exec setpriv --reuid $ME --regid $ME --clear-groups /proc/self/fd/3 status"
}

has_read_a_file() {
	(($(info '.objects | length') > 1))
}

test_a_deleted_program_is_kept_in_the_users_own_cache() {
	become_user
	cp "$(command -v sprofalyze)" .
	as "$ME" env REPLAY_FILES="$PWD/brief" ./profile start
	await has_read_a_file
	rm brief
	as "$ME" ./profile stop
	cmp "$WORKLOADS/brief" .cache/sprof/binaries/*.0
	assert_eq "$(find .cache ! -type l \( ! -user "$ME" -o -perm /077 \))" ''
	assert_match "$(as "$ME" ./sprofalyze annotate -a _start)" ' xorl? '
}

# assert_parser_is_confined WRAPPER...: the program o makes its parser open a file.
assert_parser_is_confined() {
	cat brief <(printf o) >o
	cc -D_GNU_SOURCE -shared -fPIC -o wayward.so "$TEST_DIR/recorder/wayward_parser.c"
	"$@" env LD_PRELOAD="$PWD/wayward.so" REPLAY_FILES="$PWD/brief:$PWD/o" \
		ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0" ./profile record -- sh -c \
		'sleep 0.3'
	assert_eq "$(info '[.objects[] | select(.problem) | .object]')" '["o"]'
	assert_match "$(info '.objects[].problem')" 'died: Bad system call'
	fold_stacks
	assert_between "$(samples ';_start;f1')" 1 1000000
}

test_a_users_parser_is_confined() {
	become_user
	assert_parser_is_confined as "$ME"
}

test_the_parser_of_a_root_that_cannot_change_its_user_is_confined() {
	cp "$(command -v profile)" "$WORKLOADS/brief" .
	assert_parser_is_confined setpriv --bounding-set -all
}

run_tests
