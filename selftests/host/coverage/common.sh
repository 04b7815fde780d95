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

# What genhtml makes of run.info, as "lines HIT of FOUND|functions ...".
rendered() {
	run genhtml --branch-coverage -o html run.info
	assert_eq "$status" 0
	# lcov 2 would like each function's last line, which lcov 1 cannot read.
	assert_eq "$(grep_any -v 'unsupported' <<<"$err")" ""
	# shellcheck disable=SC2034
	rates=$(sed -nE 's/^ *(lines|functions)\.+: .*\(([0-9]+ of [0-9]+) .*/\1 \2/p' <<<"$out" |
		paste -sd'|')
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
