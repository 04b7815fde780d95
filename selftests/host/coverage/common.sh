# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the coverage view share.

# shellcheck source=selftests/host/annotate/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../annotate/common.sh"

export LC_ALL=C

# covered FILTER [ARGUMENT...]: each value of a jq filter on the view's JSON.
covered() {
	sprofalyze coverage --json "${@:2}" | jq -cr "$1"
}

# marks [ARGUMENT...]: "FILE:LINE STATE" for each listed line.
marks() {
	# shellcheck disable=SC2016
	covered '.functions[].source[] | (.file | sub(".*/"; "")) as $f |
		.lines[] | "\($f):\(.line) \(.state)"' "$@" | sort
}

# place COMMENT: "FILE:LINE" of the line that has it.
place() {
	(cd "$TEST_DIR/coverage" && grep -nF "/* $1 */" branches.[ch] | cut -d: -f1,2)
}

# heads FUNCTION...: "FILE:LINE" of the line that declares each.
heads() {
	local function

	for function; do
		(cd "$TEST_DIR/coverage" && grep -nE "^[a-z_].* $function\(" branches.[ch] | cut -d: -f1,2)
	done
}

# mark_of COMMENT [ARGUMENT...]
mark_of() {
	marks "${@:2}" | awk -v place="$(place "$1")" '$1 == place { print $2 }'
}

# exported [ARGUMENT...]: "FILE:LINE COUNT" for each line; leaves run.info.
exported() {
	sprofalyze export -t lcov -o run.info "$@"
	awk -F '[:,]' '$1 == "SF" { file = $2; sub(".*/", "", file) }
		$1 == "DA" { print file ":" $2, $3 }' run.info | sort
}

# From the package that is unpacked in $lcov.
genhtml_2() {
	# Its own "use lib" would put this machine's module first, if that has one.
	perl -I"$lcov/usr/lib/lcov" -Mlcovutil "$lcov/usr/bin/genhtml" "$@"
}

# Sets $rates to what this machine's genhtml and Debian 13's both make of run.info, as
# "lines HIT of FOUND|functions ...".
rendered() {
	local lcov program before=

	# The first fetch says so, which must not pass for a complaint of genhtml's.
	lcov=$("$TEST_DIR/../vm/fetch" lcov)
	for program in genhtml genhtml_2; do
		run "$program" --branch-coverage -o html run.info
		assert_eq "$status" 0
		# lcov 2 would like each function's last line, which lcov 1 cannot read.
		assert_eq "$(grep_any -v 'unsupported' <<<"$err")" ""
		rates=$(sed -nE 's/^ *(lines|functions)\.+: .*\(([0-9]+ of [0-9]+) .*/\1 \2/p' <<<"$out" |
			paste -sd'|')
		assert_eq "$rates" "${before:-$rates}"
		before=$rates
	done
}

# instructions FILE FUNCTION: "ADDRESS MNEMONIC OPERAND" for each.
instructions() {
	objdump -d --no-show-raw-insn --disassemble="$2" "$1" |
		awk '$1 ~ /^[0-9a-f]+:$/ { print substr($1, 1, length($1) - 1), $2, $3 }'
}

# places FILE <ADDRESSES: "ADDRESS FILE:LINE", for inlined calls' lines too.
places() {
	addr2line -a -i -e "$1" | awk '/^0x/ { sub("^0x0*", ""); address = $0 ""; next }
		{ sub(".*/", "", $1); print (address == "" ? 0 : address), $1 }'
}
