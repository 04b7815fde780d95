#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# profile --cover, on a module that knows which of its lines ran, and on the kernel.

# shellcheck source=selftests/profile/lib.sh
. "$(dirname "$0")/lib.sh"

FORKS=/sys/module/sprof_forks/parameters
FIGURES='([0-9]+) of ([0-9]+) blocks in [0-9]+ functions? have run; ([0-9]+) unknown'

load_forks() {
	insmod "$KMODS/sprof_forks.ko"
	undo rmmod sprof_forks
}

go() {
	echo "$1" >"$FORKS/go"
}

# figures TEXT: sets $ran, $blocks and $unknown.
figures() {
	[[ $1 =~ $FIGURES ]] || fail "no figures in: $1"
	ran=${BASH_REMATCH[1]} blocks=${BASH_REMATCH[2]} unknown=${BASH_REMATCH[3]}
}

# marked_lines COUNT: those that the export gives this count.
marked_lines() {
	awk -F'[:,]' -v count="$1" 'NR == FNR { if (/^\t+MARK\(\);/) marked[FNR]; next }
		$1 == "SF" { ours = /sprof_forks\.c$/ }
		ours && $1 == "DA" && $2 in marked && $3 == count { print $2 }' \
		"$TEST_DIR/../kmod/sprof_forks.c" forks.info | xargs
}

test_exactly_the_lines_that_ran_are_marked() {
	local what others

	load_forks
	profile start --cover 'sprof_forks:forks_*'
	undo stop_quietly default
	go 'choose 13' && fail "the error path did not fail"
	for what in 'choose 2' 'switch 1' 'switch 5' key fault park; do
		go "$what"
	done
	figures "$(profile status)"
	run profile stop
	assert_match "$out" "^[1-9][0-9]* of $blocks blocks in 5 functions have run"
	assert_match "$out" 'sprofalyze coverage -i .*profile.stat.out$'

	sprofalyze export -t lcov -b "$KMODS/sprof_forks.ko" -o forks.info
	assert_eq "$(marked_lines 1)" "$(xargs <"$FORKS/ran")"
	others=$(grep -nP '^\t+MARK\(\);' "$TEST_DIR/../kmod/sprof_forks.c" |
		cut -d: -f1 | grep -vxFf "$FORKS/ran" | xargs)
	assert_eq "$(marked_lines 0)" "$others"

	command -v genhtml || skip "genhtml is not installed"
	awk '/^SF:/ { ours = /sprof_forks\.c$/ } ours' forks.info >ours.info
	run genhtml -o html ours.info
	# lcov 2 would like each function's last line, which lcov 1 cannot read.
	assert_eq "$status$(grep_any -v unsupported <<<"$err")" 0
	assert_match "$out" "\($(grep -c '^DA:.*,1$' ours.info) of $(grep -c ^DA: ours.info) lines\)"
}

test_a_module_that_came_back_unprobed_is_not_said_not_to_have_run() {
	load_forks
	# The second is the module's last, where a probe would crash Linux 6.12.
	profile start --cover forks_switch,sprof_forks:release
	undo stop_quietly default
	go 'switch 3'
	rmmod sprof_forks
	figures "$(profile status)"
	((ran && ran + unknown < blocks)) || fail "$ran ran and $unknown are unknown"
	insmod "$KMODS/sprof_forks.ko"
	figures "$(profile stop)"
	assert_eq $((ran + unknown)) "$blocks"
}

# write_to_pipe PAGES [OPTION]...: nobody reads, so all but a few are refused.
write_to_pipe() {
	mkfifo "pipe$1"
	run profile record --cover '*pipe_write,pipe_*' "${@:2}" -- dd if=/dev/zero bs=4k \
		count="$1" of="pipe$1" oflag=nonblock 3<>"pipe$1"
	figures "$err"
}

test_filling_a_pipe_runs_more_blocks() {
	local few

	write_to_pipe 1
	assert_eq "$status" 0
	[[ $err != *samples* ]] || fail "it took samples unasked"
	few=$ran
	write_to_pipe 1000 -f 997
	assert_match "$err" 'Resource temporarily unavailable'
	assert_match "$err" '[0-9] samples kept'
	note "$few, then $ran of $blocks blocks ran; $unknown unknown"
	((0 < few && few < ran && ran < blocks / 2)) || fail "$few, then $ran ran"
}

test_starting_and_stopping_run_no_block_of_pipes_or_fsync() {
	# First, because this itself reads a pipe.
	undo stop_quietly default
	profile start --cover '*pipe_read,noop_fsync' >/dev/null 2>&1
	profile stop >stopped
	figures "$(<stopped)"
	assert_eq "$ran" 0
}

has_run_blocks() {
	[[ $(sprofalyze coverage --json | jq .coverage.blocks.run) -gt 0 ]]
}

test_thousands_of_blocks_are_probed_and_a_killed_recorder_leaves_those_that_ran() {
	local patterns='seq_*,vfs_*'

	# KASAN's checks more than double the blocks.
	[[ $(uname -r) != *-sprof-debug ]] || patterns='seq_*,vfs_[rw]*'
	start --cover "$patterns" 2>progress
	figures "$(profile status)"
	assert_match "$(<progress)" "placing probes on $blocks blocks"
	assert_between "$blocks" 2000 8192
	assert_between "$unknown" 0 $((blocks / 10))
	await has_run_blocks
	kill -KILL "$recorder"
	await has_ended "$recorder"
	recorder=''
	assert_eq "$(sprofalyze coverage --json |
		jq '.coverage.blocks | .run + .not_run + .unknown')" "$blocks"
}

test_the_whole_kernel_is_refused() {
	refused 2 'functions match, and the first [0-9]+ alone have [0-9]+ basic blocks; the limit is 8192' \
		profile start --cover '*'
}

run_tests
