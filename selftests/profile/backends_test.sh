#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module beside perf events, and what each level of perf_event_paranoid allows.

. "$(dirname "$0")/lib.sh"

LEVEL=/proc/sys/kernel/perf_event_paranoid
# A second of CPU time, on a machine of any speed.
IN_KERNEL='prlimit --cpu=1 dd if=/dev/zero of=/dev/null bs=4M || true'

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups env SPROF_CACHE_PATH= "$@"
}

# assert_agree REGEX: by four deviations of the difference of two Poisson counts.
assert_agree() {
	local ours theirs slack

	ours=$(cd module && samples "$1") theirs=$(cd perf && samples "$1")
	note "$1: $ours by the module, $theirs by perf events"
	assert_between "$ours" 100 1000000
	slack=$(calc "4 * sqrt(2 * $ours)")
	assert_between "$theirs" "$(calc "$ours - $slack")" "$(calc "$ours + $slack")"
}

test_both_agree_on_one_run() {
	local backend

	mkdir module perf
	# shellcheck disable=SC2016
	profile record -o module/out -- profile record --backend perf -o perf/out -- sh -c \
		'"$0" 3; '"$IN_KERNEL; sleep 1" "$WORKLOADS/split" >truth
	for backend in module perf; do
		assert_eq "$(info '[.backend, .lost]' "$backend/out")" "[\"$backend\",0]"
		sprofalyze export -t folded --wall "$backend/out" >"$backend/stacks"
	done
	assert_agree '^alpha;[^[]*;alpha;major_part;work[^[]*$'
	assert_agree '^beta;[^[]*;beta;minor_part;work[^[]*$'
	assert_agree '^dd;.*__libc_start_main.*;vfs_read_\[k\];read_zero_\[k\][^:]*$'
	assert_agree '^sleep;.*__libc_start_main.*nanosleep.*\[wait:sleep\]$'
}

test_a_busy_module_is_not_passed_over() {
	local name

	for name in a b c d; do
		start --name "$name" -o "$name.out" -f 20 -m 1M --keep 1s
	done
	refused 125 '4 recordings are running.*--backend perf' profile record -- touch ran
}

# at_level LEVEL: prints what nobody can have, with no flag: of "own kernel system".
at_level() {
	echo "$1" >"$LEVEL"
	run as_nobody profile record -- sh -c "$IN_KERNEL" >&2
	if ((status)); then
		assert_match "$status $err" "^125 .*perf_event_paranoid.*Nor can the module.*sudo"
		return
	fi
	assert_match "$err" 'using perf events.*the sprof module needs root'
	fold_stacks
	assert_share '_\[k\]|\[kernel' '^dd;' 70
	echo own
	if (($(samples 'vfs_read_\[k\]'))); then
		echo kernel
	fi
	run as_nobody profile start -f 99 >&2
	if ((status)); then
		assert_match "$err" 'perf_event_paranoid'
		return
	fi
	"$WORKLOADS/brief" 0.3 >/dev/null
	as_nobody profile stop >&2
	fold_stacks
	assert_between "$(samples '^brief;')" 10 100
	echo system
}

test_each_paranoid_level_allows_what_the_manual_says() {
	undo sh -c "echo $(<"$LEVEL") >$LEVEL"
	undo as_nobody profile stop
	chmod 777 .
	assert_eq "$(at_level -1 | xargs)" 'own kernel system'
	assert_eq "$(at_level 0 | xargs)" 'own kernel system'
	assert_eq "$(at_level 1 | xargs)" 'own kernel'
	assert_eq "$(at_level 2 | xargs)" own
	grep -q '^CONFIG_SECURITY_PERF_EVENTS_RESTRICT=y' "/boot/config-$(uname -r)" ||
		[[ $(uname -v) == *Debian* ]] || skip "this kernel has no level 3"
	assert_eq "$(at_level 3)" ''
	profile record --backend perf -- true
}

run_tests
