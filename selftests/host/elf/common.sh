# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of userspace/elf share.

# shellcheck source=selftests/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../lib/tap.sh"

export LC_ALL=C
unset DEBUGINFOD_URLS

need() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

# library NAME: the path of a system library.
library() {
	realpath -e "$(gcc -print-file-name="$1")"
}

# build_calls FLAG...: builds ./calls.
build_calls() {
	gcc -O2 -fno-builtin "$@" "$TEST_DIR/elf/calls.c" -o calls
}

# assemble [FLAG...]: builds ./lib.so from the assembly on standard input.
assemble() {
	gcc -shared -nostdlib "$@" -x assembler - -o lib.so
}

# address_of FILE SYMBOL
address_of() {
	nm "$1" | awk -v name="$2" '$3 == name { print $1 }'
}

# at FILE SYMBOL: the name and the rule there. The symbol is looked up in
# FILE.full if that exists.
at() {
	local symbols=$1

	[[ ! -e $1.full ]] || symbols=$1.full
	address_of "$symbols" "$2" | "$TOOLS/digest_dump" at "$1"
}

# drop_sections FILE: zeroes e_shoff, e_shnum and e_shstrndx, as sstrip does.
drop_sections() {
	dd if=/dev/zero of="$1" bs=1 seek=40 count=8 conv=notrunc status=none
	dd if=/dev/zero of="$1" bs=1 seek=60 count=4 conv=notrunc status=none
}

# inferred_rules_are_right FILE PERCENT [TOOL_PREFIX]: so many are, once its unwind
# data is gone, and under 0.1% are wrong.
inferred_rules_are_right() {
	local right wrong unknown all

	"$TEST_DIR/../lib/strip_and_infer" "$TOOLS" "$1" "${3-}" >verdicts
	read -r right wrong unknown < <(tail -n 1 verdicts)
	all=$((right + wrong + unknown))
	note "${1##*/}: $right right, $wrong wrong, $unknown unknown"
	((all > 100000 && wrong * 1000 < all && right * 100 >= all * $2))
}

# every_step_is_right [-e] COMMAND...
every_step_is_right() {
	"$TOOLS/unwind_trace" "$@" >trace
	assert_eq "$(grep_any -v ^right trace | sort -u)" ""
	assert_match "$(<trace)" '^right [0-9]{4,}'
}
