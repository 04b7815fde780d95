#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names of generated code. Each runtime is a link to one workload, so that its
# stacks begin with a name of their own.

. "$(dirname "$0")/lib.sh"

runtimes() {
	local name

	cp "$WORKLOADS/jit" .
	for name; do
		ln jit "$name"
	done
}

# callers: each runtime, what its generated code is called, and what that called.
callers() {
	sed -nE 's/^([^;]*;)(.*;)?([^;]*;in_[ab])[; ].*/\1\3/p' stacks | LC_ALL=C sort -u
}

shows() {
	sprofalyze export -t folded >stacks 2>/dev/null
	(($(grep_any -o "$1" stacks | sort -u | wc -l) == $2))
}

# prepared SCRIPT COMMAND...: SCRIPT first makes $map, that of COMMAND's process.
prepared() {
	(
		map=/tmp/perf-$BASHPID.map
		echo "$map" >>maps
		eval "$1"
		exec "${@:2}"
	)
}

remove_maps() {
	xargs rm -f <maps
}

# shellcheck disable=SC2016
test_running_runtimes_have_names_after_their_files_have_gone() {
	local watcher private='mount -t tmpfs tmpfs /mnt && cp "$0" /mnt && cd /mnt &&
		mount -t tmpfs tmpfs /tmp && exec "$@"'

	runtimes user inner dumper
	undo remove_maps
	chmod 755 .
	mkfifo gate
	start -p $$
	prepared 'umask 077' setpriv --reuid 4242 --regid 4242 --clear-groups \
		./user list 0 'early one (a b)' a 0 b 1 wait list 1 'at exit' <gate &
	unshare -mpf sh -c "$private" inner \
		./inner list 0 'early two' a 0 b 1 wait list 1 'inside, at exit' <gate &
	# Its clock is ahead, and its jitdump is found by its mapping alone.
	unshare -mpfT --monotonic 1000 sh -c "$private" dumper \
		./dumper list 9 'early three' load 0 old a 0 load 0 new b 0 \
		move 0 1 a 1 b 9 wait <gate &
	exec 3>gate
	await shows 'early [a-z]*' 3

	for watcher in $(pgrep -P "$recorder" profile-jit); do
		assert_match "$(<"/proc/$watcher/status")" '^Uid:.65534.65534.65534'
		assert_match "$(<"/proc/$watcher/status")" '^CapPrm:.0*$'
	done
	exec 3>&-
	wait
	profile stop
	remove_maps
	fold_stacks
	assert_eq "$(callers)" "$(
		cat <<-EOF
			dumper;early three;in_b
			dumper;new;in_a
			dumper;new;in_b
			dumper;old;in_a
			inner;early two;in_a
			inner;inside, at exit;in_b
			user;at exit;in_b
			user;early one (a b);in_a
		EOF
	)"
}

both_are_listed() {
	sprofalyze export -t folded >stacks 2>/dev/null
	(($(callers | grep_any -c listed) == 2))
}

# An address is used twice, so a name is right only if its time is.
test_a_recorder_in_a_time_namespace_has_names() {
	local steps='load 0 old a 0 load 0 new b 0 list 1 listed a 1 wait' job

	runtimes alike apart
	mkfifo gate
	unshare -fT --monotonic 5000 --boottime 70 profile record -- sh -c "exec 3<gate
		./alike $steps <&3 & unshare -fT --monotonic 300 ./apart $steps <&3; wait" 2>said &
	job=$!
	exec 3>gate
	await both_are_listed
	exec 3>&-
	wait "$job"
	assert_lacks "$(<said)" JIT
	printf '%s\n' jit-*.dump | sed 's|jit|/tmp/perf|; s/dump$/map/' | xargs rm
	fold_stacks
	assert_eq "$(callers)" "$(printf '%s\n' {alike,apart}\;{'listed;in_a','new;in_b','old;in_a'})"
}

# As the recorded command. The recorder is held up, once it knows the workload.
# shellcheck disable=SC2016
end_unseen() {
	./jit a 0
	until shows ';in_a' 1; do sleep 0.1; done
	kill -STOP "$PPID"
	prepared 'echo nonsense >$map' ./mapper a 0 b 1 list 0 'its name'
	./dumper load 0 old a 0 move 0 1 b 0
	prepared 'cp wrong $map; touch -d "1 hour ago" $map' ./stale a 0
	prepared 'install -o 4242 wrong $map' ./foreign a 0
	prepared 'ln -s "$PWD/wrong" $map' ./link a 0
	prepared 'mkfifo $map' ./fifo a 0
	kill -CONT "$PPID"
}

test_ended_runtimes_have_names_from_their_own_files_only() {
	runtimes mapper dumper stale foreign link fifo
	undo remove_maps
	echo '10000000 8 wrong' >wrong
	export -f end_unseen grep_any shows prepared
	record -- bash -c end_unseen
	assert_eq "$(callers)" "$(
		cat <<-EOF
			dumper;[anon];in_b
			dumper;old;in_a
			fifo;[anon];in_a
			foreign;[anon];in_a
			jit;[anon];in_a
			link;[anon];in_a
			mapper;[anon];in_b
			mapper;its name;in_a
			stale;[anon];in_a
		EOF
	)"
	run sprofalyze report
	assert_match "$err" 'map: skipped 1 of 2 lines as malformed'
	assert_match "$err" 'map: it is older than the process'
	assert_match "$err" 'map: it belongs to user 4242'
	assert_match "$err" 'map: it is a link'
	assert_match "$err" 'map: it is not a regular file'
}

run_tests
