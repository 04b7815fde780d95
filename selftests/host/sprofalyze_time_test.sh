#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --time by the clock, and a series by its directory or its prefix.

. "$(dirname "$0")/analysis/common.sh"

# Two hours east of UTC.
export TZ=EET-2

# make_series PREFIX START: three files of a second each, named as --rotate names them.
make_series() {
	local start i

	start=$(date -d "$2" +%s)
	mkdir -p "$(dirname "$1")"
	for i in 0 1 2; do
		make_profile "$1-$(date -u -d "@$((start + i))" +%Y%m%dT%H%M%S).000Z" <<-EOF
			describe '{"series": "$1", "part": $((i + 1)), "offset": $((i * 10 ** 9)), "started": $(((start + i) * 10 ** 9))}'
			warn loaded$i
			sample 1000 part$i
		EOF
	done
}

# The parts that were loaded, by their warnings.
loaded() {
	sprofalyze -d "$@" 2>&1 | grep -o 'loaded[0-9]' | xargs
}

parts() {
	folded "$@" 2>/dev/null | sed 's/app;//g'
}

test_a_directory_or_a_prefix_stands_for_its_series() {
	make_series logs/web '2026-05-04 14:05:00'
	make_series logs/web2 '2026-05-04 14:05:00'
	echo notes >logs/README
	assert_eq "$(parts logs/web)" 'part0 1000|part1 1000|part2 1000'
	assert_eq "$(parts logs)" 'part0 2000|part1 2000|part2 2000'
	assert_eq "$(cd logs && parts web-20260504T120501)" 'part1 1000'
	assert_match "$(cd logs && sprofalyze web)" '^Samples: +3000 '
	assert_eq "$(sprofalyze callers part1 logs --json | jq .total_samples)" 2000
	assert_eq "$(sprofalyze diff logs/web logs --json | jq -c '[.before, .after | length]')" '[3,6]'
	refused 1 'logs/we: cannot open' logs/we
}

test_clock_times_are_local_unless_they_say_otherwise() {
	local range

	make_series web '2026-05-04 14:05:00'
	for range in 14:05:00.5005,14:05:01.2505 12:05:00.5005Z,12:05:01.2505Z \
		'2026-05-04 14:05:00.5005,14:05:01.2505' 2026-05-04T13:05:00.5005+01:00,2026-05-04T12:05:01.2505Z; do
		assert_eq "$(parts web --time "$range")" 'part0 500|part1 250'
	done
	assert_eq "$(parts web --time 14:05:02.7505,)" 'part2 250'
	assert_eq "$(parts web --time 9:00,)" 'part0 1000|part1 1000|part2 1000'
	assert_eq "$(parts web --time ,14:05:00.1005)" 'part0 100'
	assert_eq "$(cat web-* | parts - --time 14:05:01.9005,14:06)" 'part1 100|part2 1000'
}

test_a_range_may_pass_midnight() {
	make_series web '2026-05-04 23:59:59'
	assert_eq "$(parts web --time 23:59:59.5005,0:00:00.5005)" 'part0 500|part1 500'
	assert_eq "$(parts web --time 0:00:01.0005,0:10)" 'part2 1000'
}

test_recordings_that_began_apart_share_the_clock() {
	make_series a '2026-05-04 14:05:00'
	make_series b '2026-05-04 14:05:01'
	assert_eq "$(parts a b --time 14:05:01.1005,14:05:01.2005)" 'part0 100|part1 100'
}

test_files_outside_the_range_are_not_loaded_and_time_zero_stays() {
	make_series web '2026-05-04 14:05:00'
	assert_eq "$(loaded web --time 14:05:01.2,14:05:01.8)" loaded1
	assert_eq "$(loaded web --time 1.2s,1.8s)" loaded1
	assert_eq "$(loaded web --time 0.9s,1.1s)" 'loaded0 loaded1'
	assert_eq "$(parts web --time 2.5005s,)" 'part2 500'
	assert_eq "$(sprofalyze export -t jsonl web --time 2.0005s,2.0015s | jq .time_ns)" 2001000000
	refused 1 'is the profile being read' web --time 2s, -o web-*00.000Z
}

test_a_clock_time_that_cannot_be_placed_is_refused() {
	make_series a '2026-05-04 14:05:00'
	make_series b '2026-05-05 14:05:00'
	refused 1 'nothing was recorded then; .* from 2026-05-04 14:05:00 to 2026-05-04 14:05:03' a --time 15:00,16:00
	refused 1 'several days, so give a date' a b --time 14:05,14:06
	assert_eq "$(parts a b --time '2026-05-05 14:05,14:06')" 'part0 1000|part1 1000|part2 1000'
	refused 1 'must end after it begins' a --time 14:10,14:05
	refused 1 'no such date or time' a --time 25:00,
	refused 2 'at both ends' a --time 14:05,30s
}

run_tests
