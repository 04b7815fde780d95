#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# get, reset, record --calls, and the analysers on call profiles.

. "$(dirname "$(realpath "$0")")/calls/common.sh"

# refused STATUS REGEX COMMAND...
refused() {
	run "${@:3}"
	assert_eq "$status" "$1"
	assert_match "$err" "$2"
}

# rows ARGUMENT...: cprofalyze's, without the times.
rows() {
	cprofalyze "$@" | sed -nE 's/^ *([0-9]+) +[0-9.]+ +[0-9.]+  /\1 /p' | paste -sd,
}

test_running_functions_show_their_time_so_far() {
	start "$HOOKED" stages
	reach first
	sleep 0.1
	run profile get
	assert_match "$out" '5 calls on 4 paths; processes: 1 live, 0 ended'
	assert_between "$(figure_of waiting self_ns)" 99000000 1e12
	assert_between "$(figure_of main total_ns)" 99000000 1e12
}

# Without the TSC, the library and its reader each use their own CLOCK_MONOTONIC.
test_running_time_is_right_across_time_namespaces() {
	local source=/sys/devices/system/clocksource/clocksource0/current_clocksource
	local before=${EPOCHREALTIME//[.,]}

	unshare -rmTf true || skip "needs a time namespace"
	start unshare -rmTf --kill-child --monotonic 5000 sh -c \
		"mount --bind /dev/null $source && exec ${HOOKED@Q} stages"
	reach first
	sleep 0.1
	for offset in 0 9000; do
		unshare -rTf --monotonic "$offset" profile get
		assert_between "$(figure_of waiting self_ns)" 99000000 \
			$(((${EPOCHREALTIME//[.,]} - before) * 1010))
	done
}

test_reset_zeroes_a_blocked_process_and_forgets_an_ended_one() {
	local before elapsed

	preloaded "$HOOKED" tree 1
	start "$HOOKED" stages
	reach first
	sleep 0.3
	before=${EPOCHREALTIME//[.,]}
	assert_eq "$(profile reset)" "Processes: 1 live zeroed, 1 ended forgotten"
	profile get
	elapsed=$((${EPOCHREALTIME//[.,]} - before))
	assert_paths "0 main" "0 main;waiting"
	assert_between "$(figure_of main total_ns)" 1 $((elapsed * 1010))
	go_on
	reach second
	profile get
	assert_paths "0 main" "1 main;also" "1 main;also;leaf" "1 main;waiting"
}

test_get_takes_only_the_processes_named() {
	preloaded "$HOOKED" tree 1
	start "$HOOKED" stages
	reach first
	profile get -p "$pid" -o one.out
	assert_eq "$(cprofalyze --json one.out | jq -c '[.processes[].pid]')" "[$pid]"
	refused 1 "no calls of process 1 " profile get -p "$pid,1"
}

test_get_says_how_much_memory_it_needs() {
	preloaded "$HOOKED" wide 14
	echo older >profile.call.out
	refused 1 'needs 2\.0 MiB.* give -m 3M' profile get -m 1
	assert_eq "$(cat profile.call.out*)" older
	profile get -m 3M
	assert_eq "$(figure_of left calls)" 16384
}

test_get_with_nothing_to_get_writes_nothing() {
	refused 1 "finstrument-functions" profile get
	refused 2 "'lots' is not" profile get -m lots
	refused 2 "only options" profile get extra
	refused 2 "does not take --memory" profile reset -m 1
	CPROF_DIR=missing refused 1 "set CPROF_DIR" profile get
	assert_eq "$(ls -A)" ""
}

test_what_ended_processes_leave_is_capped() {
	start "$HOOKED" stages
	reach first
	for i in {1..6}; do
		CPROF_KEEP=2 preloaded "$HOOKED" tree "$i"
	done
	run profile get
	assert_match "$out" '1 live, 3 ended'
	assert_match "$err" 'dropped to make room: 3;'
	assert_eq "$(figure_of twice calls)" $((1 + 4 + 5 + 6))
}

test_shared_memory_is_private_to_its_user() {
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)

	(umask 0 && preloaded "$HOOKED" tree 1)
	assert_eq "$(stat -c %a cprof.*)" 600
	((EUID == 0)) || skip "a second user needs root"
	chmod 1777 .
	cp "$(command -v profile)" "$HOOKED" "$LIB/libcprof.so" .
	"${nobody[@]}" env LD_PRELOAD=./libcprof.so ./hooked tree 10
	"${nobody[@]}" ./profile get
	assert_eq "$(paths | grep 'twice$')" "10 main;twice"
	profile get
	assert_eq "$(figure_of twice calls)" 11
	assert_match "$("${nobody[@]}" ./profile reset)" ' 1 ended'
}

test_a_bad_file_keeps_no_other_from_being_read() {
	preloaded "$HOOKED" tree 1
	echo rubbish >"cprof.$EUID.1.1"
	mkfifo "cprof.$EUID.2.2"
	echo precious >other
	ln -s other "cprof.$EUID.3.3"
	run profile get
	assert_eq "$err" "profile: warning: process 1 is left out: its shared memory is damaged"
	assert_eq "$(figure_of twice calls)" 1
	profile reset
	assert_eq "$(<other)" precious
}

test_record_keeps_to_its_command_and_passes_its_status_on() {
	preloaded "$HOOKED" tree 100
	mkdir cprof-run.killed
	run record sh -c "${HOOKED@Q} tree 1; ${HOOKED@Q} tree 2; exit 3"
	assert_eq "$status" 3
	assert_eq "$(figure_of twice calls)" 3
	assert_eq "$(echo cprof-run*)" 'cprof-run*'
	profile get
	assert_eq "$(figure_of twice calls)" 100
}

test_record_says_when_there_are_no_hooks() {
	refused 125 "'true' called no hooks.*-finstrument-functions" record true
	refused 127 "cannot run" record ./missing
	refused 125 "frequency is for sampling" profile record --calls -f 99 -- true
	assert_eq "$(ls -A)" ""
}

test_a_file_grows_with_paths_and_not_with_calls() {
	local few many

	record "$HOOKED" tree 1000
	few=$(stat -c %s profile.call.out)
	record "$HOOKED" tree 1000000
	many=$(stat -c %s profile.call.out)
	assert_between "$few" 1 4095
	assert_between "$many" 1 $((few + 5 * 2 * 8))
}

test_cprofalyze_orders_and_limits_rows() {
	record "$HOOKED" tree 7
	assert_eq "$(rows)" "1 main,1   also,1     leaf,7   twice,14     leaf"
	assert_eq "$(rows 2400 -a profile.call.out)" "$(rows)"
	assert_eq "$(rows -i -n 3)" "1 main,1 main > also,1 main > also > leaf"
	assert_eq "$(rows -o -n 3)" "1 main,7 main > twice,14 main > twice > leaf"
	assert_eq "$(rows -c -n 2)" "14 main > twice > leaf,7 main > twice"
	assert_eq "$(rows -f)" "1 also,15 leaf,1 main,7 twice"
	assert_eq "$(rows -fc -n 1)" "15 leaf"
	assert_match "$(cprofalyze -n 3)" '^\(2 more paths\)$'
	cprofalyze -t --json | jq -e '[.processes[0].paths[].self_ns] | . == (sort | reverse)'
}

test_recursion_counts_once_in_a_total() {
	record "$HOOKED" deep 50
	assert_eq "$(figure_of recurse total_ns)" "$(figure_of recurse self_ns)"
}

test_cprofalyze_refuses_what_it_cannot_use() {
	refused 1 "sampled profile.*sprofalyze" cprofalyze "$TEST_DIR/data/format-1.out"
	refused 1 "profile.call.out.*No such file" cprofalyze
	refused 2 "only one of" cprofalyze -c -t
	refused 2 "number of rows" cprofalyze -n 0
}

test_sprofalyze_never_speaks_of_sampling() {
	local view words

	record "$HOOKED" tree 100000
	for view in report tree "callers leaf -i" info "diff profile.call.out" \
		    "export -t svg" "export -t callgrind"; do
		read -ra words <<<"$view"
		for event in time calls; do
			run sprofalyze "${words[@]}" profile.call.out -e "$event"
			assert_eq "$status" 0
			[[ ! $out$err =~ [Ss]ampl|\ Hz|CPU\ time ]] || fail "$view: $out$err"
		done
	done
}

test_exports_have_the_exact_counts() {
	record "$HOOKED" tree 7
	assert_match "$(sprofalyze export -t folded -e calls profile.call.out)" \
		'main;twice;leaf 14$'
	assert_eq "$(sprofalyze export -t callgrind profile.call.out |
		     sed -n 's/^calls=\([0-9]*\) .*/\1/p' | sort -n | xargs)" "1 1 1 7 14"
}

test_diff_trusts_counts_and_not_single_times() {
	record "$HOOKED" tree 100
	record "$HOOKED" tree 102
	set -- profile.call.out.old profile.call.out
	assert_eq "$(sprofalyze diff -e calls --json "$@" |
		     jq -c '[.functions[] | select(.significant).function]')" '["leaf","twice"]'
	sprofalyze diff --json "$@" | jq -e 'all(.functions[]; .significant | not)'
	refused 1 "by one run" sprofalyze diff --fail-above 1 "$@"
}

test_sprofalyze_refuses_what_a_call_profile_does_not_know() {
	record "$HOOKED" tree 1
	for view in activity lines stacks threads annotate; do
		refused 1 "needs a sampled profile" sprofalyze "$view" -i profile.call.out
	done
	refused 1 "does not know when" sprofalyze --time 1,2 profile.call.out
	refused 1 "one kind" sprofalyze profile.call.out "$TEST_DIR/data/format-1.out"
}

run_tests
