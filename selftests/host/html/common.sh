# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# Drives the web page, after analysis/common.sh; browse.js lists the steps. In the flame
# graph, row N is around y = 18 N + 9; in the timeline, lane N is around y = 22 N + 31.

PAGE_BROWSER=${PAGE_BROWSER:-chromium}

FLAME="'#flame canvas'"
TIMELINE="'#timeline canvas'"
TABLE="'#table tbody tr'"
# The total, and then a line for each filter.
SELECTION="'#total, #filters button'"

# All cases share one browser. A subshell cannot use a coprocess's own descriptors.
start_browser() {
	local modules

	modules=$("$TEST_DIR/../lib/node_modules" "$TEST_DIR/html") || exit
	coproc NODE_PATH=$modules node "$TEST_DIR/html/browse.js" "$PAGE_BROWSER"
	browser=$!
	exec {steps}>&"${COPROC[1]}"- {replies}<&"${COPROC[0]}"-
	trap 'exec {steps}>&-; wait "$browser"' EXIT
}

# drive [FRAGMENT] <SCRIPT: prints what the script does with page.html.
drive() {
	local line

	printf 'open "%s" "%s"\n%s\nclose\n' "$PWD/page.html" "${1-}" "$(cat)" >&"$steps"
	while IFS= read -r -u "$replies" line; do
		case $line in
		'closed: ') return 0 ;;
		'closed: '*) echo "${line#* }" >&2 && return 1 ;;
		*) printf '%s\n' "$line" ;;
		esac
	done
	echo "$PAGE_BROWSER has ended" >&2
	return 1
}

# browse [ARGUMENT...] <SCRIPT: makes the page, and prints what the script does.
browse() {
	sprofalyze html -o page.html "$@" </dev/null
	drive ''
}

# expect GOT <WANT
expect() {
	diff -u - <(echo "$1") || fail "the page differs"
}

# part N: of $out, which "say --" divides; from 1.
part() {
	awk -v wanted="$1" '$0 == "--" { n++; next } n + 1 == wanted' <<<"$out"
}

# What $TABLE should print, by report. No function may be in two processes.
report_rows() {
	sprofalyze report --json "$@" | jq -r '.functions[] | [.self_percent,
		.total_percent, .self_samples, .function, .object] |
		map(tostring) | join("\t")' |
		LC_ALL=C awk -F'\t' '{ printf "%s|%.1f%%|%s|%s|%s\n",
			$1 ? sprintf("%.1f%%", $1) : "", $2, $3, $4, $5 }'
}

# same_rows PAGE_ROWS [REPORT_ARGUMENT...]
same_rows() {
	assert_match "$1" '%'
	report_rows "${@:2}" | sort | expect "$(sort <<<"$1")"
}

# One second. app runs for 600 ms and then waits; its helper and db run later.
make_server() {
	make_profile <<-EOF
		describe '{"wall": true}'
		thread 10 10 app
		sample 300 main;parse;scan
		sample 200 main;parse;parse;parse;scan
		sample 100 main;render;copy
		sample 1 main;render;[kernel]!read $(blocked file 400 1000)
		thread 10 11 helper process=app
		sample 150 start;work;copy time=700000000
		thread 20 20 db
		sample 50 /bin/db!serve;[kernel]!send time=900000000
	EOF
}

make_store() {
	build_store -gdwarf-5
	profile_store <<-EOF
		sample 50 main@after_first;lookup@in_mix
		sample 20 main@after_first;lookup@after_lookup;lookup@after_lookup;lookup@in_lookup
		sample 30 main@after_second;save@in_save
	EOF
}
