#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's own programs, built without frame pointers, have whole stacks.

. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/../lib/stopped.sh"

# whole_stacks COMMAND...: each run meets the program afresh, start-up included.
whole_stacks() {
	local runs=0 total=0 cut

	command -v "$1" >/dev/null || skip "$1 is not installed"
	while ((total < 5000)); do
		runs=$((runs + 1))
		profile record -f 1999 -o "$runs.out" -- "$@" >/dev/null
		total=$(info .samples ./*.out)
	done
	sprofalyze info ./*.out | grep -E '^(Stacks|Cut)'
	cut=$(info .truncated ./*.out)
	note "${1##*/}: $(calc "100 - 100 * $cut / $total")% whole; $cut of $total cut in $runs runs"
	assert_eq "$(info .lost ./*.out)" 0
	((100 * cut <= total)) || fail "over 1% of the stacks are cut"
}

test_python3() {
	whole_stacks /usr/bin/python3 -c '
import json, re, time
while time.process_time() < 3:
    text = json.dumps([{"key": i, "text": str(i) * 9} for i in range(500)])
    sorted(re.findall(r"\d+", text), key=int), json.loads(text)'
}

test_cc1() {
	local i

	for i in {1..10}; do
		echo "int f$i(int *a, int n) { int s = $i;
			for (int i = 0; i < n; i++) for (int j = i; j < n; j++)
				s += a[i] > a[j] ? a[i] * $i : a[j] / $i;
			return s; }"
	done >input.c
	whole_stacks "$(gcc -print-prog-name=cc1)" -quiet -nostdinc -O2 input.c -o /dev/null
}

test_sqlite3() {
	whole_stacks sqlite3 :memory: '
		create table t as with recursive n(i) as
			(select 1 union all select i + 1 from n where i < 60000)
			select i, hex(randomblob(8)) as text from n;
		create index by_text on t(text);
		select count(*) from t a join t b on a.text = b.text;'
}

test_xz() {
	head -c 1M /usr/bin/python3 >input
	whole_stacks xz -6 -T2 --block-size=512KiB -c input
}

# Only its C library has unwind data.
test_static_busybox() {
	[[ -x /run/vm/busybox ]] || skip "needs the guest's busybox"
	whole_stacks /run/vm/busybox awk 'BEGIN {
		for (i = 0; i < 100000; i++) { a[i % 99] = sprintf("%x", i); n += a[1] ~ /9$/ } }'
	assert_eq "$(info '.objects[] | select(.object == "busybox") | .unwind_rules' 1.out)" \
		inferred
}

# So that it is the module that walks the stacks.
go_table_is_used() {
	"$WORKLOADS/gopher-stripped" 0.3
	sprofalyze export -t folded >stacks 2>/dev/null
	grep -q main.round stacks
}

test_stripped_go_program() {
	local round='runtime.goexit;(main.main.func[0-9];)?main.round'

	[[ -e $WORKLOADS/gopher-stripped ]] || skip "go is not installed"
	start -p $$ --no-wall
	await go_table_is_used
	ln -s "$WORKLOADS/gopher-stripped" known
	./known 1.5
	stop
	assert_share "^known;$round;main.middle;main.leaf" '^known;.*main.leaf' 99
	assert_share '^known;runtime\.' '^known;.*runtime\.' 97
	# The runtime does this on a stack of its own.
	assert_match "$(<stacks)" "^known;$round;.*;runtime.systemstack;"
	assert_match "$(<stacks)" "^known;$round;(main.descend;)+runtime.morestack;"
	assert_eq "$(grep_any '^known;runtime.morestack;.*runtime.copystack' stacks)" ""
}

test_go_runtime_stacks_are_whole_before_any_table_is_loaded() {
	[[ -e $WORKLOADS/gopher-stripped ]] || skip "go is not installed"
	start -p $$ --no-wall -m 256M
	kill -STOP "$recorder"
	"$WORKLOADS/gopher-stripped" 0.5
	kill -CONT "$recorder"
	stop
	# From there the way leads through the heap, of which there is no copy.
	sed -i '/;\[cut\];runtime.morestack;/d' stacks
	assert_share '^gopher[^;]*;runtime\.' '^gopher.*runtime\.' 97
	assert_match "$(<stacks)" '^gopher[^;]*;runtime.goexit;.*main.round;.*;runtime.systemstack;'
}

test_node_is_walked_through_its_compiled_code() {
	command -v node >/dev/null || skip "node is not installed"
	record --no-wall -- node --perf-basic-prof -e '
		function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
		for (const end = process.cpuUsage().user + 1e6; process.cpuUsage().user < end;)
			fibonacci(25);'
	assert_share '^node;[^;]+;__libc_start_main.*;node::Start;.*fibonacci' fibonacci 95
}

# Blocked in a thread, in a signal handler, and wherever a stop happens to land.
test_stopped_programs_have_the_stacks_that_eu_stack_finds() {
	local pids=() equal stacks

	command -v eu-stack >/dev/null || skip "eu-stack is not installed"
	mkfifo input
	start -p $$ -f 99
	perl -e '$| = 1; print "ready"; "@{[sort map { rand } 1 .. 99]}" =~ /9$/ while 1' >perl.out &
	pids+=($!)
	PERL_SIGNALS=unsafe perl -e '$| = 1;
		$SIG{USR1} = sub { print "ready"; <STDIN> }; kill USR1 => $$' <>input >handler.out &
	pids+=($!)
	await test -s perl.out -a -s handler.out
	if [[ -e $WORKLOADS/gopher ]]; then
		"$WORKLOADS/gopher" 0 wait <>input >gopher.out &
		pids+=($!)
		await test -s gopher.out
	fi
	for pid in "${pids[0]}" "${pids[@]}"; do
		snapshot "$pid"
	done >snapshots
	kill "${pids[@]}"
	profile stop
	sprofalyze export -t jsonl --wall | "$TEST_DIR/../lib/same_stacks" snapshots >result
	read -r equal stacks _ <result
	assert_between "$stacks" 3 100
	assert_eq "$equal" "$stacks"
}

run_tests
