#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Python's frames, where time is exact and an interrupt can come before any instruction.

# shellcheck source=selftests/profile/lib.sh
. "$(dirname "$(realpath "$0")")/../profile/lib.sh"
# shellcheck source=selftests/lib/python.sh
. "$TEST_DIR/../lib/python.sh"

# record_script SCRIPT [ARGUMENT]...
record_script() {
	record -f 9973 -- "$python" -S "$SCRIPTS/$1" "${@:2}"
}

check_shares() {
	local worst

	record_script shares.py 0.25
	sprofalyze lines --json | jq -r '.lines[] | select(.object == "shares.py") |
		"\(.function) \(.line) \(.total_samples)"' >seen
	worst=$(awk 'NR == FNR { want[$1 " " $2] = $3; all += $3; next }
		($1 " " $2) in want { got[$1 " " $2] = $3; seen += $3 }
		END { for (line in want) {
			off = 100 * (got[line] / seen - want[line] / all)
			worst = off > worst ? off : -off > worst ? -off : worst
		      }
		      printf "%.2f %d %.3f", worst, length(want), seen / 9973 / all }' truth seen)
	note "$python: worst line, lines, and time seen over time spent: $worst"
	assert_between "${worst%% *}" 0 3
	assert_match "$worst" ' 4 '
	assert_between "${worst##* }" 0.85 1.02
}

test_each_line_gets_the_share_that_it_measures() {
	with_each_python check_shares
}

check_order() {
	local c='(;[^;]+)*' chain

	chain="<module>[^;]*;main[^;]*;sorter$c;(ffi_call|libffi[^;]*)$c;qsort(_r)?$c;compare[^;]*;(Maker.)?__init__[^;]*"
	chain+=";reader$c;(ffi_call|libffi[^;]*)$c;(__)?(libc_)?read$c;read_zero_.k."
	record_script mixed.py
	assert_share "^[^;]+;_start;__libc_start_main;[^;]+;$chain" 'read_zero_.k.' 100
	assert_eq "$(samples ';(_?PyEval|_?PyObject_).*;compare')" 0
	sprofalyze export -t folded --native >stacks
	assert_share "Py_BytesMain$c;sorter;_PyEval_EvalFrameDefault$c;qsort(_r)?$c;reader;_PyEval_EvalFrameDefault" \
		'read_zero_.k.' 100
}

test_python_native_and_kernel_frames_are_in_their_true_order() {
	with_each_python check_order
}

check_churn() {
	record_script churn.py
	assert_between "$(<truth)" 1 20
	sprofalyze export -t jsonl | jq -r '.stack // empty | map(select(.object // "" | test("\\.py$"))) |
		select(.[-1].object // "" | test("^[xy]")) | select(.[-2].function | test("^run")) |
		"\(.[-3].function) \(.[-1].function[:4])_in_\(.[-1].object[:1])_at_\(.[-1].line)"' |
		grep -v '_at_1$' | sort | uniq -c >pairs
	cat pairs
	assert_eq "$(awk '$1 >= 50 && $2 == "calls_" $3' pairs | wc -l) $(wc -l <pairs)" '4 4'
}

test_new_code_never_gets_the_name_file_or_line_of_freed_code() {
	with_each_python check_churn
}

check_gil() {
	local share

	# On one CPU, a thread that hands the GIL over would be preempted before it can wait for it.
	record -- chrt --batch 0 "$python" -S "$SCRIPTS/rivals.py" 0.4
	sprofalyze export -t folded --wall >stacks
	share=$(samples ';compute.*wait:gil' ';compute')
	share=$(calc "100 * ${share% *} / ${share#* }")
	note "$python: $share% waiting for the GIL"
	if [[ $(<truth) == False ]]; then
		assert_eq "$(samples wait:gil)" 0
		return
	fi
	assert_between "$share" 68 77
	# Only the holder computes, so it is the thread whose samples lie within the wait.
	sprofalyze export -t jsonl --wall | jq -rs 'map(select(.stack and any(.stack[]; .function == "compute"))) |
		map(select(.state == "running" and (.kernel | not))) as $ran |
		.[] | select(.stack[-1].function == "[wait:gil]" and .span_ns > 4e6) | . as $wait |
		($ran | map(select(.time_ns < $wait.time_ns and .time_ns > $wait.time_ns - 2e6)) | last) |
		select(.) | .tid == $wait.waker.tid' | sort | uniq -c >holders
	cat holders
	assert_between "$(awk '{ n[$2] = $1 } END { print n["true"] / (n["true"] + n["false"]) }' holders)" 0.9 1
}

test_four_busy_threads_wait_three_quarters_of_the_time_for_the_gil_and_its_holder() {
	with_each_python check_gil
}

# Nothing has been read before it starts, and it is gone long before its binary has been.
test_script_that_lives_20_ms_has_its_names() {
	cat >brief.py <<-'EOF'
		import time
		def hurry():
		    while time.thread_time() < start + 0.01:
		        for i in range(100): i *= i
		start = time.thread_time()
		hurry()
	EOF
	"$DEBIAN_PYTHON" -S brief.py
	record -f 9973 -- sh -c "$DEBIAN_PYTHON -S brief.py; true"
	assert_between "$(samples ';<module>[^;]*;hurry')" 90 110
}

run_tests
