#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What perf records here, now: this machine's perf, and that of the other Debian release.

. "$(dirname "$0")/analysis/common.sh"

setup() {
	export PERF_BUILDID_DIR=$PWD/cache
	perf=perf
	record -g -- true 2>refusal && return
	assert_match "$(<refusal)" 'paranoid|[Pp]ermi|not implemented'
	skip "perf_event_open is not permitted here"
}

# The scope is for a user who may not sample the kernel.
record() {
	local scope=()

	((!EUID)) || scope=(--all-user --user-callchains)
	"$perf" record -q -N --no-bpf-event -e cpu-clock -o perf.data "${scope[@]}" "$@" >/dev/null
}

# Of "SAMPLES FUNCTION", the lines for split's symbols that have a size. Each release of
# perf names the rest, such as the head of the PLT, in its own way.
sized_only() {
	awk 'NR == FNR { if (NF == 4) sized[$4]; next } $2 in sized { print $1, $2 }' \
		<(nm -S "$WORKLOADS/split") - | sort
}

perfs_totals() {
	"$perf" report -q -i perf.data --no-children --no-inline -g none --dsos split -F sample,sym |
		awk '$2 == "[.]" { print $1, $3 }' | sized_only
}

our_totals() {
	sprofalyze export -t jsonl perf.data |
		jq -r '.stack[-1] | select(.object == "split").function' |
		sort | uniq -c | sized_only
}

agrees_with_perf() {
	local options script totals

	for options in '' -g '--call-graph dwarf' '--call-graph dwarf -z'; do
		# shellcheck disable=SC2086
		record $options -F 2000 -- "$WORKLOADS/split" 0.1
		totals=$(perfs_totals)
		assert_match "$totals" '^[0-9]+ work$'
		assert_eq "$options: $(our_totals)" "$options: $totals"
		assert_eq "$(counts .samples,.complete,.warnings perf.data)" \
			"[$("$perf" script -i perf.data -G -F tid | wc -l),true,[]]"
		[[ $options == *dwarf* ]] || continue
		script=$("$perf" script -i perf.data --no-inline -F ip,sym)
		assert_between "$(sprofalyze info --json perf.data | jq .whole)" \
			"$(grep_any -cE ' (_start|_*clone3?)$' <<<"$script")" 100000
		assert_match "$(folded perf.data)" 'alpha;[^|]*;alpha;major_part;work [0-9]{2}'
		assert_match "$(sprofalyze lines perf.data)" 'split\.c:[0-9]+'
	done
}

test_this_machines_perf() {
	agrees_with_perf
}

test_the_other_releases_perf() {
	local release=trixie

	[[ $(perf --version) == *' 6.1.'* ]] || release=bookworm
	perf=$("$TEST_DIR/../vm/fetch" perf "$release")/usr/bin/perf
	agrees_with_perf
}

test_kernel_functions_have_perfs_counts() {
	local options top

	((!EUID)) || skip "needs root"
	[[ $(grep -m1 ' _stext$' /proc/kallsyms) == ffff* ]] ||
		skip "the kernel hides its addresses here"
	for options in -g '-g -z'; do
		# shellcheck disable=SC2086
		record $options -- dd if=/dev/urandom of=/dev/null bs=64k count=500 status=none
		top=$(perf report -q -i perf.data --no-children -g none -F sample,sym |
			awk '$2 == "[k]" && !n++ { print $3 "\t" $1 }')
		assert_match "$(sprofalyze -d perf.data)" "^dd	$top$"
	done
	# With no build ID, a file from another day may be from another kernel.
	touch -d '-1 hour' perf.data
	run sprofalyze -d perf.data
	assert_lacks "$out" "${top%	*}"
	assert_match "$err" 'nothing shows that it is from this boot'
}

test_losses_are_those_that_perf_counts() {
	local lost

	# shellcheck disable=SC2016
	record --call-graph dwarf -m 8 -- sh -c 'kill -STOP $PPID; "$0" 0.05; kill -CONT $PPID' "$WORKLOADS/split"
	lost=$(perf report -i perf.data --stats | awk '/LOST_SAMPLES events/ && !/%/ { print $3 }')
	assert_between "$lost" 50 1000
	assert_eq "$(counts .lost,.lost_weight perf.data)" "[$lost,$((lost * 250000))]"
}

test_an_event_that_was_only_counted_is_not_shown_as_empty() {
	record -e '{task-clock,page-faults}:S' -- true
	refused 1 "no event 'page-faults.*' was recorded" -e "page-faults$( ((!EUID)) || echo :u)" perf.data
	assert_match "$err" 'not used: the counts of other events'
}

# build FUNCTION FILE: the builds differ only in that name, and in their IDs.
build() {
	gcc -O0 -static -nostdlib -Wl,--build-id=uuid -Dheavy="$1" -o "$2" "$TEST_DIR/data/perf/pair.c"
}

test_a_rewritten_binary_lends_no_names() {
	local options file

	build wrong next
	for options in '' -z --buildid-mmap; do
		build right program
		record ${options:+"$options"} -- ./program
		assert_match "$(sprofalyze -d perf.data)" right
		# In place, and with an older time, so that only the change time tells.
		cp -p next program
		cp perf.data copy.data
		for file in perf.data copy.data -; do
			run sprofalyze -d "$file" < <(cat perf.data)
			assert_lacks "$out" 'wrong|light'
			assert_match "$err" 'no names or callers in program'
		done
	done
}

# perf's header has the ID of the later build for both.
test_a_binary_that_is_replaced_meanwhile_lends_no_names() {
	local replace

	for replace in mv cp; do
		build right program
		build later next
		record -- sh -c "./program; sleep 0.2; $replace next program"
		assert_lacks "$(sprofalyze -d perf.data)" later
	done
}

test_a_perf_map_names_generated_code() {
	record --call-graph dwarf -- "$WORKLOADS/jit" list 0 generated a 0
	map=/tmp/perf-$(sprofalyze threads --json perf.data | jq '.processes[0].pid').map
	assert_match "$(folded perf.data)" 'generated;in_a'
	touch -d '+1 hour' "$map"
	run sprofalyze export -t folded perf.data
	assert_lacks "$out" generated
	assert_match "$err" 'it is from a later process'
}

teardown() {
	rm -f "${map-}"
}

run_tests
