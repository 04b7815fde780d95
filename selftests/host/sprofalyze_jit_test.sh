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
	assert_eq "$(folded)" 'vm;[cut];int A.f(int, int) 2'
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
	assert_match "$err" ' 4 of the samples ran where a perf map lists two'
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

run_tests
