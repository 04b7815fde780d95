# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the annotate view share.

# shellcheck source=selftests/host/analysis/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../analysis/common.sh"

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# object FILE: mkprofile's statements for it and its functions.
object() {
	echo "object $PWD/$1 build_id=$(build_id "$1") size=$(stat -c %s "$1")" \
		"mtime=$(date -r "$1" +%s%N)"
	nm -S "$1" | awk -v path="$PWD/$1" 'NF == 4 && $3 ~ /[TtW]/ {
		print "function", path, $4, "start=0x" $1, "size=0x" $2 }'
}

# profile_file FILE <SCRIPT: with FUNCTION@LABEL as a frame of FILE.
profile_file() {
	local address label script

	script=$(sed -E "s|([a-z_]+)@|$PWD/$1!\1@|g")
	while read -r address _ label; do
		script=${script//"@$label"/:0x$address}
	done < <(nm "$1" | grep -E ' (in|after)_')
	printf '%s\n' "describe '{\"wall\": true}'" "$(object "$1")" "$script" |
		make_profile
}

# A sample at the start of each function of FILE.
profile_everything() {
	object "$1" | awk '{ print }
		$1 == "function" { print "sample 1", $2 "!" $3 ":" substr($4, 7) }' |
		make_profile
}

# annotated FILTER [ARGUMENT...]: each value of a jq filter on the functions.
annotated() {
	sprofalyze annotate --json "${@:2}" | jq -r ".functions[] | $1" |
		paste -sd'|'
}

# hot_lines [ARGUMENT...]: "FUNCTION:LINE TOTAL SELF" for those with samples.
hot_lines() {
	# shellcheck disable=SC2016
	annotated '.source[] | .function as $f | .lines[] | select(.total_samples > 0) |
		"\($f):\(.line) \(.total_samples) \(.self_samples)"' "$@"
}

# hot_code [ARGUMENT...]: "MNEMONIC TOTAL SELF" likewise.
hot_code() {
	annotated '.instructions[] | select(.total_samples > 0) |
		"\(.mnemonic) \(.total_samples) \(.self_samples)"' "$@"
}
