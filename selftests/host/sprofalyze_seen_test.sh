#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Coverage by samples, against objdump and addr2line.

# shellcheck source=selftests/host/coverage/common.sh
. "$(dirname "$0")/coverage/common.sh"

# address_of FUNCTION COMMENT: of its first instruction on that line.
address_of() {
	instructions app "$1" | cut -d' ' -f1 | places app |
		awk -v place="$(place "$2")" '$2 == place { print "0x" $1; exit }'
}

# sample FILE [STATEMENT]: 10 samples in halve(), inlined in choose().
sample() {
	local after

	cp "$TEST_DIR"/coverage/branches.[ch] .
	gcc -g -O0 -DPROGRAM "-Wl,--build-id=0x${id-aabbccdd}" branches.c -o app
	after=$(instructions app main | awk '$2 == "call" { getline; last = $1 } END { print last }')
	make_profile "$1" <<-EOF
		$(object app)
		thread 1 1 app
		sample 10 /lib/libc.so.6!start;$PWD/app!main:0x$after;$PWD/app!choose:$(address_of choose even)
		${2-}
	EOF
}

test_samples_and_their_call_sites_are_seen() {
	sample profile.stat.out
	assert_eq "$(marks app | awk '$2 == "seen" { print $1 }')" \
		"$({ place main; place call; place even; } | sort)"
	assert_eq "$(marks choose | cut -d' ' -f1)" \
		"$(instructions app choose | cut -d' ' -f1 | places app | cut -d' ' -f2 | sort -u)"
	assert_eq "$(mark_of entry choose)" not_seen
	assert_eq "$(covered '[.functions[].parts[].instructions[] |
		select(.state == "seen") | .mnemonic]' -a main)" '["callq"]'
}

test_functions_with_no_samples_count_too() {
	sample profile.stat.out
	assert_eq "$(covered '.coverage | [.functions, .left_out]')" '[{"not_seen":2,"seen":2},1]'
	assert_eq "$(mark_of unused unused)" not_seen
	assert_match "$(sprofalyze coverage)" '^\(2 more not seen'
	assert_match "$(sprofalyze coverage --all)" ' start +libc.so.6$'
}

# The chance of no sample in t ms is exp(-t), which is 5% at 2.9957.
test_least_detectable_time_follows_rate_and_loss() {
	sample profile.stat.out
	run sprofalyze coverage
	assert_match "$out" 'a lower bound'
	assert_match "$out" 'ran for 3.0 ms in all is seen with 95% confidence'
	assert_between "$(covered .coverage.detectable_weight)" 2995700 2995800
	sample profile.stat.out 'tally taken=20 lost=10'
	assert_between "$(covered .coverage.detectable_weight)" 5991400 5991600
	sample profile.stat.out 'sample 10 other weight=7000000'
	assert_between "$(covered .coverage.detectable_weight)" 11982900 11983000
}

test_filters_narrow_what_is_seen() {
	sample profile.stat.out
	sample profile.stat.out "thread 2 2 app
		sample 1 $PWD/app!choose:$(address_of choose error)"
	assert_eq "$(mark_of error choose)" seen
	assert_eq "$(mark_of error --pid 1 choose)" not_seen
}

test_export_has_pythons_lines_and_says_that_it_lacks_a_jits() {
	local python=$TEST_DIR/../workloads/python

	assert_match "$(exported -s "$python" "$TEST_DIR/data/python.out" 2>err)" '^rivals.py:12 1$'
	rendered
	make_profile <<-EOF
		object [anon] kind=2 pid=1
		code 'JS:*hot app.js:2:1' pid=1 start=4096 size=16 rank=1
		object $python/rivals.py kind=5
		function $python/rivals.py compute start=10
		thread 1 1 node
		sample 1 [anon]!?:4100
		sample 1 $python/rivals.py!compute:12
	EOF
	assert_eq "$(exported 2>err | xargs)" 'rivals.py:10 1 rivals.py:12 1'
	assert_match "$(<err)" 'functions that a JIT compiled are left out: 1;'
}

test_export_claims_only_what_was_seen() {
	sample profile.stat.out
	assert_eq "$(exported profile.stat.out 2>err)" \
		"$({ place main; place call; place even; heads main choose; } | sed 's/$/ 1/' | sort)"
	assert_match "$(<err)" 'only those seen are exported'
	rendered
	assert_eq "$rates" 'lines 5 of 5|functions 2 of 2'
}

test_builds_stay_apart() {
	sample a.out
	id=11223344 sample b.out
	assert_match "$(covered .warnings -i a.out -i b.out)" 'several builds of app'
	refused 1 'several builds of app do not merge' export -t lcov a.out b.out
}

test_blocks_come_before_samples_unless_asked() {
	sample profile.stat.out $'covered [kernel] f\nblock 0 4 run'
	assert_eq "$(covered .coverage.kind)" blocks
	assert_eq "$(covered .coverage.kind --sampled)" samples
	sample plain.out
	assert_match "$(covered .warnings -i profile.stat.out -i plain.out)" \
		'plain.out was recorded without --cover'
}

run_tests
