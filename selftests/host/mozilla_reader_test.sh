#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Firefox export, as Mozilla's profiler-cli reads it. That has the web page's code
# for upgrading, loading and summing a profile.

# shellcheck source=selftests/host/export/common.sh
. "$(dirname "$0")/export/common.sh"

reader() {
	"$node/bin/node" "$modules/@firefox-devtools/profiler-cli/dist/profiler-cli.js" "$@"
}

teardown() {
	[[ -z ${modules-} ]] || reader stop --all
}

# load [ARGUMENT...]: exports, and starts the reader on that.
load() {
	command -v micromamba >/dev/null || skip "needs micromamba, for Node.js 24"
	sprofalyze export -t firefox -o out.json "$@" 2>warnings
	if [[ ${node-} ]]; then
		reader stop >/dev/null
	else
		node=$("$TEST_DIR/../vm/fetch" node)
		modules=$("$TEST_DIR/../lib/node_modules" "$TEST_DIR/export")
		export PROFILER_CLI_SESSION_DIR=$PWD/s
	fi
	# "load" gives its daemon only half a second to start, however busy the machine is.
	reader --daemon "$PWD/out.json" --session "s$EPOCHSECONDS$RANDOM" &>daemon.log &
	until [[ $(reader profile info 2>&1 || true) == '[Thread:'* ]]; do
		kill -0 $! || fail "the reader has ended: $(<daemon.log)"
	done
}

# Of pairs of microseconds and a name: prints the total, and then the sum for each name.
SUMMED='group_by(.[1]) | map([(map(.[0]) | add | round), .[0][1]]) | sort_by([-.[0], .[1]]) |
	(map(.[0]) | add), (.[] | select(.[0] > 0) | join(" "))'

tracks() {
	jq -r '.threads | keys[] | "t-\(.)"' out.json
}

# self_times TRACK...
self_times() {
	local track

	for track; do
		reader thread functions --json --limit 100000 --thread "$track"
	done | jq -sr "[.[].functions[] | [.selfSamples * 1000, .name]] | $SUMMED"
}

test_total_and_top_function_are_those_planted() {
	make_machine
	load
	assert_eq "$(self_times t-0 t-1 t-2 | sed -n 1,2p | xargs)" '100000 45000 scan'
	load --wall
	assert_eq "$(self_times t-0 t-1 t-2 | sed -n 1,2p | xargs)" '300000 200000 [wait:network]'
	reader zoom push 0.15,0.2 >/dev/null
	assert_eq "$(self_times t-0 | xargs)" '50000 50000 [wait:network]'
}

# The reader then drops the weights, and counts samples.
test_tracks_that_are_selected_together_keep_their_shares() {
	make_machine
	load --wall
	assert_eq "$(self_times t-0,t-1,t-2 | sed -n 1,3p | xargs)" '300000 200000 [wait:network] 45000 scan'
}

test_recordings_have_the_top_function_of_report_and_every_self_time() {
	local file

	for file in "$TEST_DIR"/data/{node,python}.out; do
		load "$file"
		# shellcheck disable=SC2046
		self_times $(tracks) >seen
		sprofalyze export -t jsonl "$file" 2>warnings |
			jq -sr "map([.weight / 1000, .stack[-1].function]) | $SUMMED" | diff - seen
		assert_eq "$(sed -n '2s/^[0-9]* //p' seen)" "$(sprofalyze report -d "$file" 2>warnings |
			sort -t$'\t' -k3,3nr | awk -F'\t' 'NR == 1 { print $2 }')"
	done
}

test_waits_and_marks_are_markers() {
	make_profile <<-EOF
		describe '{"wall": true}'
		thread 20 20 web
		sample 5 main
		mark ready
		sample 1 main;serve $(blocked network 200 300) waker=20
	EOF
	load --wall
	run reader thread markers --list
	assert_match "$out" 'ready'
	assert_match "$out" 'Wait: network.* 200(\.0*)?ms.*web \(TID 20\)'
	assert_match "$(reader marker stack "$(grep -oP 'm-\d+(?=.*network)' <<<"$out")")" 'app!serve'
}

test_source_view_has_the_time_of_each_line() {
	local handle

	make_lines
	load
	handle=$(reader thread functions --json | jq -r '.functions[] | select(.name == "lookup").functionHandle')
	assert_match "$(reader function annotate "$handle" --mode src)" \
		"^ *$(line 'call hash') +7(\.0*)?(ms)? .*/\* call hash \*/"
}

run_tests
