#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Samples in generated code get the name that held at their time.

. "$(dirname "$0")/analysis/common.sh"

# Process 10's samples are 1 ms apart, from 1 ms on.
make_runtime() {
	{
		echo 'object [anon] kind=2 pid=10'
		echo 'thread 10 10 vm'
		cat
	} | make_profile
}

folded() {
	sprofalyze export -t folded "$@" | LC_ALL=C sort | paste -sd,
}

test_replaced_code_has_each_name_in_its_time() {
	make_runtime <<-'EOF'
		sample 10 main;[anon]!?:0x110
		code new pid=10 start=0x108 size=0x10 rank=2 since=5000000
		code old pid=10 start=0x100 size=0x20 rank=1 since=2000000
		code '' pid=10 start=0x108 size=0x10 rank=3 since=9000000
	EOF
	assert_eq "$(folded)" 'vm;main;[anon] 3,vm;main;new 4,vm;main;old 3'
}

test_return_address_belongs_to_the_code_before_it() {
	make_runtime <<-'EOF'
		sample 1 [anon]!?:0x110;[anon]!?:0x110
		code caller pid=10 start=0x100 size=0x10 rank=1
		code next pid=10 start=0x110 size=0x10 rank=2
	EOF
	assert_eq "$(folded)" 'vm;caller;next 1'
}

test_map_written_at_exit_names_earlier_segments() {
	make_runtime <<-'EOF'
		sample 2 [anon]!?:0x100 end=3
		segment
		code 'int A.f(int, int)' pid=10 start=0x100 size=1 since=7000000 settled=8000000
	EOF
	assert_eq "$(folded)" 'vm;[cut];A.f 2'
}

test_names_stay_within_their_process_and_recording() {
	make_runtime <<<'sample 4 [anon]!?:0x100'
	mv profile.stat.out other
	make_runtime <<-'EOF'
		sample 1 [anon]!?:0x100
		thread 10 10 vm born=5
		sample 2 [anon]!?:0x100
		code first pid=10 start=0x100 size=1
	EOF
	cat other profile.stat.out other >joined
	assert_eq "$(folded -i joined)" 'vm;[anon] 10,vm;first 1'
}

test_samples_that_a_map_leaves_in_doubt_are_counted() {
	make_runtime <<-'EOF'
		sample 10 [anon]!?:0x100
		code old pid=10 start=0x100 size=1 rank=1 settled=1
		code new pid=10 start=0x100 size=1 rank=2 since=3000000 settled=7000000
	EOF
	assert_eq "$(folded)" 'vm;new 8,vm;old 2'
	run sprofalyze report
	assert_match "$err" ' 4 of the samples ran where code may have just been replaced'
}

test_workers_of_one_name_share_a_row() {
	make_runtime <<-'EOF'
		sample 3 [anon]!?:0x100
		code work pid=10 start=0x100 size=0x10 rank=1
		segment
		object [anon] kind=2 pid=11
		thread 11 11 vm
		sample 4 [anon]!?:0x200
		code work pid=11 start=0x200 size=0x10 rank=1
	EOF
	assert_eq "$(sprofalyze --json | jq -c '.functions | map([.function, .self_samples])')" '[["work",7]]'
}

rows() {
	sprofalyze --json | jq -c '[.functions[] | select(.self_samples > 0) | [.function, .self_samples]]'
}

# codes NAME...: the first has one sample, the second two, and so on.
codes() {
	local name count=0

	for name; do
		count=$((count + 1))
		echo "sample $count [anon]!?:$((count * 256))"
		echo "code '$name' pid=10 start=$((count * 256)) size=16 rank=$count"
	done
}

test_tiers_are_merged_and_namesakes_stay_apart() {
	codes 'JS:~hot /my app/a.js:2:9' 'JS:^hot /my app/a.js:2:9' 'JS:*hot /my app/a.js:2:9' \
		'JS:*parse /a.js:1:5' 'LazyCompile:*parse file:///b%20c.js:7' \
		'Builtin:Add' 'JS:+ /a.js:9:1' 'JS:*get n /m.js:1:4' 'JS:*get n /m.js:1:80' | make_runtime
	assert_eq "$(folded)" "$(paste -sd, <<-'EOF'
		vm;(anonymous a.js:9) 7
		vm;Builtin:Add 6
		vm;get n (column 4) 8
		vm;get n (column 80) 9
		vm;hot 6
		vm;parse (a.js) 4
		vm;parse (b c.js) 5
	EOF
	)"
}

test_namesakes_in_two_processes_stay_apart() {
	make_runtime <<-'EOF'
		sample 3 [anon]!?:0x100
		code 'JS:*work /a.js:1:1' pid=10 start=0x100 size=0x10 rank=1
		segment
		object [anon] kind=2 pid=11
		thread 11 11 vm
		sample 4 [anon]!?:0x200
		code 'JS:*work /b.js:1:1' pid=11 start=0x200 size=0x10 rank=1
	EOF
	assert_eq "$(rows)" '[["work (b.js)",4],["work (a.js)",3]]'
}

test_java_methods_are_found_as_people_write_them() {
	local name

	codes 'int a.Hot.put(int)' 'int a.Hot.put(java.lang.String)' 'long a.Hot.serve(int)' \
		'void a.Hot.cold()' | make_runtime
	assert_eq "$(rows)" \
		'[["a.Hot.cold",4],["a.Hot.serve",3],["a.Hot.put(java.lang.String)",2],["a.Hot.put(int)",1]]'
	for name in serve Hot.serve a.Hot.serve 'Hot.serve(int)' 'long a.Hot.serve(int)'; do
		assert_eq "$(folded --focus "$name")" 'vm;a.Hot.serve 3'
	done
	assert_eq "$(folded --focus 'put(int)')" 'vm;a.Hot.put(int) 1'
	run sprofalyze callers zzzzzz
	assert_match "$err" 'if a JIT compiler inlined it'
}

lines() {
	sprofalyze lines --json "$@" 2>/dev/null |
		jq -r '.lines[] | select(.self_samples > 0) | "\(.function) \(.file):\(.line) \(.self_samples)"'
}

test_code_has_its_lines_and_its_inlined_functions() {
	make_runtime <<-'EOF'
		sample 1 [anon]!?:0x100
		sample 2 [anon]!?:0x107
		sample 4 [anon]!?:0x108
		sample 8 [anon]!?:0x10c
		sample 16 [anon]!?:0x10e
		code 'JS:*f /a.js:1:1' pid=10 start=0x100 size=16 rank=1 lines='4 2 /a.js\n=JS:^g /b.js:6:1\n8 7 /b.js\n#0\n12 0\n#1\n14 8\n'
	EOF
	assert_eq "$(folded)" 'vm;f 11,vm;f;g 20'
	assert_eq "$(lines | paste -sd,)" 'g /b.js:8 16,g /b.js:7 4,f /a.js:2 2'
}

test_recompiled_code_at_one_address_has_each_line_in_its_time() {
	make_runtime <<-'EOF'
		sample 10 [anon]!?:0x100
		code 'JS:*f /a.js:1:1' pid=10 start=0x100 size=16 rank=1 lines='0 2 /a.js\n'
		code 'JS:*f /a.js:1:1' pid=10 start=0x100 size=16 rank=2 since=4000000 lines='0 3 /a.js\n'
		code 'JS:^f /a.js:1:1' pid=10 start=0x100 size=16 rank=3 since=9000000
	EOF
	assert_eq "$(lines | paste -sd,)" 'f /a.js:3 5,f /a.js:2 3'
}

test_map_names_the_code_that_a_buffered_jitdump_lacks() {
	make_runtime <<-'EOF'
		sample 10 [anon]!?:0x100
		code old pid=10 start=0x100 size=1 rank=9 since=1
		code new pid=10 start=0x100 size=1 rank=2 since=7000000 settled=7000001
	EOF
	assert_eq "$(folded)" 'vm;new 4,vm;old 6'
}

# node.out is of "profile record --jit -- node hot.js", as in profile/runtimes_test.sh.
test_a_stored_profile_keeps_its_lines() {
	assert_match "$(lines -i "$TEST_DIR/data/node.out" | sed -n 1p)" '^hotHash .*/hot.js:3 '
}

run_tests
