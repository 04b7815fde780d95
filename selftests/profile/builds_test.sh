#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# However a program was built, it gets the same names. One recording serves all.

# shellcheck source=selftests/profile/shared.sh
. "$(dirname "$0")/shared.sh"

CHAIN='_start;__libc_start_main;[^;]*;main;run;outer'

record_all() {
	[[ -e $WORKLOADS/ln-clang-4 && -e $WORKLOADS/ln-lld-pie && -e $WORKLOADS/ln-mold-pie ]] ||
		skip "needs clang, lld and mold"
	cp "$WORKLOADS/ln-bfd-pie" rebuilt
	cp "$WORKLOADS/ln-no-id" rebuilt-no-id
	strip "$WORKLOADS/ln-bfd-pie" -o stripped
	# shellcheck disable=SC2016
	profile record -- bash -c 'for program; do "$program"; done' - \
		"$WORKLOADS"/ln-*-{pie,fixed,static,shared} "$WORKLOADS"/ln-{lto,clang-?} \
		./rebuilt ./rebuilt-no-id ./stripped
	cp "$WORKLOADS/brief-decoy" rebuilt
	cp "$WORKLOADS/brief-decoy" rebuilt-no-id
	sprofalyze export -t folded >stacks
}

# programs REGEX: how many of the ln-* have a stack, after their name, that matches.
programs() {
	grep -E "^ln-[^;]*;$1" "${2-stacks}" | cut -d';' -f1 | sort -u | wc -l
}

test_every_linker_and_layout_gives_the_same_stack() {
	use_recording
	assert_eq "$(programs "${CHAIN}[ ;]")" 19
	assert_eq "$(grep '^ln-.*;outer[ ;]' stacks | grep_any -vE "^[^;]*;($CHAIN|\[cut\])")" ""
}

test_nested_inlined_calls_are_marked_and_have_the_loops_line() {
	local line

	use_recording
	line=$(grep -n 'the loop' "$TEST_DIR/../workloads/linked.c" | cut -d: -f1)
	quickly sprofalyze export -t folded --inline --comm 'ln-*' >inlined
	assert_eq "$(programs "$CHAIN;mid_\[i\];inner_\[i\][ ;]" inlined)" 19
	assert_eq "$(quickly sprofalyze lines --json --comm 'ln-*' | jq -c --argjson n "$line" \
		'[.lines[] | select(.function == "inner") | .line == $n or .line == $n - 1] | unique')" \
		"[true]"
}

test_stripped_function_is_one_row_and_never_its_neighbour() {
	local start

	use_recording
	start=$(nm -n "$WORKLOADS/ln-bfd-pie" | grep -A1 ' innocent$' | sed -n 's/^0*\(.*\) t outer$/\1/p')
	assert_eq "$(grep -oP '^stripped;.*;main;run;\Kstripped\+[^; ]*' stacks | sort -u)" "stripped+0x$start"
	assert_eq "$(samples innocent)" 0
	assert_match "$(sprofalyze export -t folded -b "$WORKLOADS/ln-bfd-pie")" "^stripped;${CHAIN}[ ;]"
}

test_rebuilt_program_keeps_its_names_and_is_refused_lines() {
	use_recording
	assert_match "$(<stacks)" "^rebuilt;${CHAIN}[ ;]"
	assert_match "$(<stacks)" "^rebuilt-no-id;${CHAIN}[ ;]"
	run quickly sprofalyze lines --comm 'rebuilt*'
	assert_match "$err" 'no source lines for rebuilt: .*build ID differs'
	assert_match "$err" 'no source lines for rebuilt-no-id: .*modification time differs'
	[[ $out != *brief.c* && $out != *decoy* ]]
}

test_the_profile_itself_knows_what_was_folded() {
	[[ -e $WORKLOADS/twins ]] || skip "needs gold or lld"
	cp "$WORKLOADS/twins" twins
	record -- ./twins
	rm twins
	fold_stacks
	assert_share ';main;crc_log or hash_password .folded.' '^twins;.*;main;' 80
}

run_tests
