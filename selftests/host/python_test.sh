#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module's walker and the recorder's decoders against real interpreters, and what the
# analyser makes of a stored recording of shares.py, mixed.py and rivals.py.

. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=selftests/lib/python.sh
. "$TEST_DIR/../lib/python.sh"

STORED=$TEST_DIR/data/python.out

teardown() {
	# shellcheck disable=SC2046
	kill $(jobs -p) 2>/dev/null
}

# interpreter_of <MAPS: where the file that has the interpreter is mapped, and its path.
interpreter_of() {
	awk '$3 ~ /^0+$/ && $6 ~ /\/(lib)?python3[^\/]*$/ { found = $1 " " $6 }
		END { sub(/-[0-9a-f]+/, "", found); print found }'
}

check_stacks() {
	local base file thread stack

	start_stuck
	read -r base file < <(interpreter_of <"/proc/$stuck/maps")
	assert_eq "$(wc -l <truth)" 5
	while read -r _ thread stack; do
		assert_eq "$("$TOOLS/pystack" "$file" "$base" "$stuck" "$thread")" "$stack"
	done <truth
}

test_walker_finds_the_stacks_that_the_interpreter_gives() {
	((!EUID)) || skip "needs root, to read another process's memory"
	with_each_python check_stacks
}

check_lines() {
	local file

	read -r _ file < <("$python" -Sc 'print(open("/proc/self/maps").read())' | interpreter_of)
	"$python" "$SCRIPTS/tables.py" tables truth
	"$TOOLS/pystack" "$file" <tables >ours
	assert_eq "$(wc -lw <ours)" "$(wc -lw <truth)"
	assert_between "$(wc -w <ours)" 15000 1000000
	assert_eq "$(paste -d' ' <(xargs -n 5000 printf '%s\n' <truth) <(xargs -n 5000 printf '%s\n' <ours) |
		awk '$1 != "-" && $1 != $2' | wc -l)" 0
}

test_every_instruction_has_the_line_that_the_interpreter_gives() {
	with_each_python check_lines
}

test_program_that_only_uses_python_is_no_interpreter() {
	printf 'extern char PyCode_Type[], _PyRuntime[]; void *f[] = { PyCode_Type, _PyRuntime };' |
		gcc -xc -shared -fPIC -o extension.so -
	run "$TOOLS/pystack" extension.so
	assert_eq "$status" 3
}

test_perf_events_say_once_that_they_cannot_read_the_frames() {
	perf stat -e cpu-clock:u true &>/dev/null || skip "perf_event_open is forbidden here"
	run profile record --backend perf -- sh -c 'for i in 1 2; do "$@"; done' sh \
		"$DEBIAN_PYTHON" -S "$SCRIPTS/shares.py" 0.2
	assert_eq "$status $(grep -c 'native frames only.*record with the sprof module' <<<"$err")" '0 1'
	assert_match "$(sprofalyze export -t folded)" ';_PyEval_EvalFrameDefault'
}

# line_of SCRIPT TEXT
line_of() {
	grep -nF "$2" "$SCRIPTS/$1" | cut -d: -f1
}

test_interpreters_frames_are_folded_into_the_line_that_ran() {
	local folded native

	folded=$(sprofalyze export -t folded "$STORED" | grep ';Größe.heavy')
	native=$(sprofalyze export -t folded --native "$STORED" | grep ';Größe.heavy')
	assert_lacks "$folded" ';_?Py|python3[.0-9]+\+0x'
	assert_eq "$(grep_any -vE 'heavy;(charge;)?_PyEval_EvalFrameDefault' <<<"$native")" ''
	assert_eq "$(awk '{ n += $NF } END { print n }' <<<"$folded")" \
		"$(awk '{ n += $NF } END { print n }' <<<"$native")"
}

test_views_show_the_source_of_a_script() {
	local line view=(-i "$STORED" -s "$SCRIPTS" --width 200)

	line=$(line_of shares.py 'range(4 * n)')
	assert_match "$(sprofalyze lines "${view[@]}")" "shares.py:$line +Größe.heavy +for i in range.4 . n"
	assert_match "$(sprofalyze annotate "${view[@]}" Größe.heavy)" "% +$line +for i in range.4 . n"
	assert_match "$(sprofalyze callers "${view[@]}" "shares.py:$line")" '^Callers .* main'
	assert_match "$(sprofalyze activity "${view[@]}" -p 0)" "rivals.py:$(line_of rivals.py 'range(1000)') +compute"
	assert_match "$(sprofalyze annotate -a "${view[@]}" Größe.heavy)" "% +$line +for i in range.4 . n"
}

test_a_method_goes_by_its_bare_name() {
	assert_eq "$(sprofalyze callers -i "$STORED" heavy)" "$(sprofalyze callers -i "$STORED" Größe.heavy)"
}

test_frozen_code_is_annotated_by_its_line_numbers() {
	out=$(sprofalyze annotate -i "$STORED" --width 200 _find_and_load_unlocked)
	assert_match "$out" '% +[0-9]{3,4} *$'
	assert_lacks "$out" 'address|-s takes'
}

test_a_package_is_named_for_its_directory() {
	assert_match "$(sprofalyze export -t folded "$STORED")" ';<module> .ctypes/__init__.py.;'
}

test_critical_path_says_which_waits_were_for_the_gil() {
	assert_match "$(sprofalyze critical-path --width 200 --pid 148 "$STORED")" \
		'of python3 rivals.py( 148)?, which waited for the GIL'
}

test_exports_have_the_file_and_the_line() {
	local line

	line=$(line_of shares.py 'range(4 * n)')
	sprofalyze export -t callgrind -o callgrind.out "$STORED"
	assert_match "$(callgrind_annotate --auto=no callgrind.out)" 'shares.py:Größe.heavy'
	assert_match "$(sprofalyze export -t speedscope "$STORED" | jq -c '.shared.frames[]')" 'Größe.heavy'
	assert_match "$(sprofalyze export -t jsonl "$STORED" |
		jq -r '.stack[-1]? | "\(.function) \(.file):\(.line)"' | sort -u)" "^Größe.heavy /.*/shares.py:$line\$"
	sprofalyze export -t pprof -o out.pb.gz "$STORED"
	assert_eq "$(zgrep -ac 'workloads/python/shares.py' out.pb.gz)" 1
}

test_archive_takes_the_scripts_along() {
	sprofalyze archive -o out.tar -s "$SCRIPTS" "$STORED"
	assert_match "$(tar tf out.tar)" 'workloads/python/shares.py$'
}

run_tests
