#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A profile of an arm64 program, on any machine, against that machine's binutils.

# shellcheck source=selftests/host/annotate/common.sh
. "$(dirname "$0")/annotate/common.sh"

CROSS=aarch64-linux-gnu-

# dumped FILE FUNCTION: "ADDRESS:<tab>MNEMONIC<tab>OPERANDS".
dumped() {
	"${CROSS}objdump" --no-show-raw-insn --disassemble="$2" "$1" |
		sed -nE 's/^ +([0-9a-f]+:\t.*)/\1/p'
}

build_calls() {
	"${CROSS}gcc" -O2 -g -fno-builtin -mbranch-protection=standard \
		"$TEST_DIR/elf/calls.c" -o calls
	profile_everything calls
}

test_jumps_and_calls_have_objdumps_targets() {
	build_calls
	assert_eq "$(annotated '.instructions[] | select(.target) |
			"\(.address[2:]) \(.target.address[2:])"' -a main)" \
		"$(dumped calls main | sed -nE 's/:\t(b|cb|tb).*\s([0-9a-f]+) <.*/ \2/p' |
			paste -sd'|')"
	assert_match "$(sprofalyze annotate -a --context all main)" 'bl +.*clock_gettime@plt'
}

test_lines_are_those_of_addr2line() {
	local place

	build_calls
	place=$("${CROSS}addr2line" -s -e calls "$(nm calls | awk '$3 == "main" { print $1 }')")
	assert_match "$(sprofalyze lines -p 0)" "$place"
}

test_signatures_and_atomics_are_spelt_as_by_objdump() {
	"${CROSS}gcc" -march=armv8.5-a -shared -nostdlib -xassembler - -o lib.so <<-'EOF'
		.type f, %function
		f:	bti c; paciasp; pacibsp; xpaclri; autibsp; autiasp; bti jc
			cas w0, w1, [x2]; casal x30, xzr, [sp]; caslh w3, w4, [x5]
			ldaddal x0, x1, [x2]; ldclrb w6, w7, [x8]; ldseta w9, w10, [x11]
			ldeorl x12, x13, [x14]; swpal wzr, w0, [x1]; ldumin x1, x2, [x3]
			retaa; retab
		.size f, . - f
	EOF
	profile_everything lib.so
	assert_eq "$(annotated '.instructions[] | "\(.mnemonic) \(.operands)" | rtrimstr(" ")' -a)" \
		"$(dumped lib.so f | cut -f2- | tr '\t' ' ' | paste -sd'|')"
}

run_tests
