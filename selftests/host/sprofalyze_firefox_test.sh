#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tables of the Firefox export. host/mozilla_reader gives it to the real reader.
# shellcheck disable=SC2016

# shellcheck source=selftests/host/export/common.sh
. "$(dirname "$0")/export/common.sh"

# exported FILTER [ARGUMENT...]
exported() {
	sprofalyze export -t firefox -o out.json "${@:2}" 2>warnings
	in_firefox out.json "$1" | paste -sd'|'
}

test_threads_are_in_their_processes_heaviest_first() {
	make_machine
	assert_eq "$(exported '.threads[] | "\(.name) \(.tid) \(.processName) \(.pid) \(.isMainThread)"')" \
		'db 10 db 10 true|web 20 web 20 true|writer 11 db 10 false'
	assert_eq "$(exported '.meta | .startTime, .interval, .product')" '1700000000000|1|db: CPU time'
}

test_a_pid_that_comes_again_is_another_process() {
	make_profile a.out <<-'EOF'
		describe '{"host": "a"}'
		thread 7 7 sh
		sample 1 main
		thread 7 7 cc1
		sample 3 main
	EOF
	make_profile b.out <<-'EOF'
		thread 7 7 cc1
		sample 2 main
	EOF
	assert_eq "$(exported '.threads[] | "\(.processName) \(.pid) \(.samples.length)"' a.out b.out)" \
		'cc1 on a 7 3|cc1 on synthetic 7.1 2|sh on a 7.2 1'
}

test_samples_have_their_times_stacks_and_weights() {
	make_profile <<-'EOF'
		sample 1 main;late time=9000000 weight=1200001
		sample 1 main;early time=1500000
	EOF
	assert_eq "$(exported '.threads[].samples | .weightType, (rows | "\(.time) \(.weight) \(.stack | folded($p))")')" \
		'tracing-ms|1.5 1 main;early|9 1.200001 main;late'
}

test_an_event_is_counted_and_not_timed() {
	make_profile <<-'EOF'
		describe '{"events": [{"name": "page-faults", "unit": "count", "period": 10}]}'
		sample 2 main weight=10
	EOF
	assert_eq "$(exported '.threads[].samples | .weightType, .weight, .threadCPUDelta')" 'samples|[10,10]|null'
}

# The profiler caps each sample at the time since the one before.
test_uneven_ticks_still_show_a_busy_thread() {
	printf 'sample 1 main time=%s00000\n' 10 29 31 49 50 69 70 | make_profile
	assert_eq "$(exported '.threads[].samples.threadCPUDelta')" '[1000,1000,200,1800,100,1900,100]'
}

test_a_wait_is_spread_over_its_time_and_uses_no_cpu() {
	local part='[.threads[0].samples | rows | select(.time >= 150 and .time < 200)]'

	make_machine
	assert_between "$(exported "$part | map(.weight) | add | round" --wall)" 49 51
	assert_eq "$(exported "$part | map(.threadCPUDelta) | add" --wall)" 0
}

# The profiler counts samples when several tracks are selected.
test_samples_weigh_a_period_each_or_that_is_said() {
	make_profile <<-EOF
		describe '{"wall": true}'
		sample 1 main weight=3000000
		sample 1 main $(blocked sleep 20 30)
	EOF
	assert_eq "$(exported '.threads[].samples | .length, (.weight | unique)' --wall)" '23|[1]'
	make_profile <<-EOF
		describe '{"wall": true}'
		sample 1 main $(blocked sleep 9000000)
	EOF
	run sprofalyze export -t firefox --wall -o out.json
	assert_match "$err" 'will understate waits if several tracks are selected'
	assert_between "$(stat -c %s out.json)" 1 50000000
}

test_waits_have_a_category_and_a_marker_for_their_cause() {
	local markers='.threads[].markers | rows | [$p.shared.stringArray[.name],
		$p.meta.categories[.category].name, .startTime, .endTime, .data.waker, (.data.cause.stack | folded($p))]'

	make_machine
	assert_eq "$(exported "$markers" --wall)" \
		'["Wait: network","Wait: network",100,300,"web (TID 20)","main;serve;read;[wait:network]"]'
	assert_match "$(exported "$markers" --wall --time 150ms,200ms)" ',150,200,'
	assert_eq "$(exported '[.threads[].samples | rows | [$p.meta.categories[$p.shared.frameTable.category[.stack |
		leaf($p)]].name, .weight]] | group_by(.[0])[] | "\(.[0][0]) \(map(.[1]) | add | round)"' --wall)" \
		'Kernel 15|Program 85|Wait: network 200'
}

test_marks_are_instants_on_the_heaviest_thread() {
	local marks='.threads[] | .name as $thread | .markers | rows |
		"\($thread) \($p.shared.stringArray[.name]) \(.startTime) \(.phase)"'

	make_profile <<-'EOF'
		thread 1 1 light
		sample 2 main
		mark 'warm "up"'
		thread 2 2 heavy
		sample 5 main
		mark done
	EOF
	assert_eq "$(exported "$marks")" 'heavy warm "up" 2 0|heavy done 7 0'
	assert_eq "$(exported "$marks" --time 3ms,8ms)" 'heavy done 7 0'
}

test_frames_have_lines_and_files_only_the_text_near_those() {
	local text='.shared.sources.content[0] | split("\n")'

	make_lines
	assert_eq "$(exported '[.threads[].samples.stack[] | frames($p)[] | "\(function_name($p)):\(
		$p.shared.frameTable.line[.])"] | unique[]' --focus lookup)" \
		"lookup:$(line 'call hash')|main:$(line 'first call')"
	assert_eq "$(exported '.shared.stringArray[.shared.sources.filename[]]')" "$PWD/src/store.c"
	assert_match "$(exported "$text | .[$(line 'call hash') - 1]")" '/\* call hash \*/$'
	assert_eq "$(exported "$text | .[0]")" ""
	assert_eq "$(exported .shared.sources.content --no-source)" '[null]'
	refused 2 'only for -t firefox' export -t jsonl --no-source
}

test_interpreted_and_compiled_scripts_can_be_shown_alone() {
	local file scripted='.shared as $s | [$s.funcTable | rows | select(.isJS) |
		$s.stringArray[$s.resourceTable.name[.resource]] | sub(".*[.]"; "")] | unique[]'

	assert_match "$(exported "$scripted" "$TEST_DIR/data/python.out")" '(^|\|)py$'
	assert_eq "$(exported "$scripted" "$TEST_DIR/data/node.out")" '[jit]'
	for file in calls timer; do
		assert_eq "$(exported "$scripted" "$TEST_DIR/data/$file.out")" ''
	done
}

test_the_file_carries_the_warnings() {
	make_profile <<-'EOF'
		sample 3 main
		tally taken=10 lost=7
	EOF
	assert_match "$(exported '.meta.extra[].entries[].value')" '\|7 samples were lost'
}

test_an_empty_selection_is_refused() {
	make_machine
	refused 1 'no sample is selected' export -t firefox --pid 99
}

run_tests
