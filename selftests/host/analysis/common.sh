# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of sprofalyze share.

# shellcheck source=selftests/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../lib/tap.sh"

unset DEBUGINFOD_URLS

# make_profile [FILE] <SCRIPT
# shellcheck disable=SC2120
make_profile() {
	"$TOOLS/mkprofile" "${1-profile.stat.out}"
}

# The lines, sorted, with | between them.
folded() {
	sprofalyze export -t folded "$@" | LC_ALL=C sort | paste -sd'|'
}

# counts KEYS [ARGUMENT...]
counts() {
	sprofalyze info --json "${@:2}" | jq -c "[$1]"
}

# refused STATUS REGEX ARGUMENT...
refused() {
	run sprofalyze "${@:3}"
	assert_eq "$status" "$1"
	assert_eq "$out" ""
	assert_match "$err" "$2"
}

# build_store [FLAG...]: builds ./store from a copy of its source in ./src.
build_store() {
	mkdir -p src include
	cp "$TEST_DIR/analysis/store.c" src
	cp "$TEST_DIR/analysis/system.h" include
	gcc -O2 -g -I"$PWD/include" -fdebug-prefix-map="$PWD/include=/usr/include" \
		"$@" src/store.c -o store
}

# line COMMENT: the number of the line of store.c that has it.
line() {
	grep -nF "/* $1 */" "$TEST_DIR/analysis/store.c" | cut -d: -f1
}

# profile_store <SCRIPT: with waits, and FUNCTION@LABEL as a frame of ./store.
profile_store() {
	local address label script id

	script=$(sed -E "s|([a-z_]+)@|$PWD/store!\1@|g")
	while read -r address _ label; do
		script=${script//"@$label"/:0x$address}
	done < <(nm store | grep_any -E ' (in|after)_')
	id=$(readelf -n store | awk '/Build ID/ { print $3 }')
	make_profile <<-EOF
		describe '{"wall": true}'
		$(sed -n '/^describe /p' <<<"$script")
		object $PWD/store build_id=$id size=$(stat -c %s store) mtime=$(date -r store +%s%N)
		$(sed '/^describe /d' <<<"$script")
	EOF
}

# blocked CAUSE MS: the keys of a sample that is one whole wait.
blocked() {
	local causes=(none runqueue file network lock pipe child sleep poll paging other throttled unknown)
	local i state=2

	for i in "${!causes[@]}"; do
		[[ ${causes[i]} != "$1" ]] || break
	done
	[[ $1 != runqueue && $1 != throttled ]] || state=1
	echo "state=$state cause=$i weight=${2}000000 span=${2}000000 time=${3-$2}000000"
}
