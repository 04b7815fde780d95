#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Reading perf's own dwarf recordings of a compile, beside "perf report". On this machine, in real time.

. "$(dirname "$0")/bench.sh"

# cpu_ms RUNS COMMAND...: the median, its children included.
cpu_ms() {
	local TIMEFORMAT='%3U %3S' run

	for ((run = 0; run < $1; run++)); do
		{ time "${@:2}" >output 2>log; } 2>&1 || die "${*:2} failed: $(<log)"
	done | awk '{ print ($1 + $2) * 1000 }' | sort -g | sed -n "$((($1 + 1) / 2))p"
}

# Both print each sample's function, in time order. The two may choose different aliases,
# so a function is known by which samples it has.
perfs_leaves() {
	"$perf" script -i perf.data -G --ns -F time,tid,sym,ip,dso --no-demangle |
		awk '{ print $2, $4 "@" $5 }' | sort -s -n -k1,1 | cut -d' ' -f2
}

our_leaves() {
	sprofalyze export -t jsonl perf.data 2>log | jq -r '.stack[-1] | .function + "@" + .object'
}

# The samples that perf names, and those of them in a function that has the very same
# samples in sprof.
count_matches() {
	paste <(perfs_leaves) <(our_leaves) | awk -F '\t' '
		$1 !~ /^\[unknown\]/ { named++; theirs[$1]++; both[$1 "\t" $2]++ }
		{ ours[$2]++ }
		END {
			for (pair in both) {
				split(pair, name, "\t")
				if (both[pair] == theirs[name[1]] && both[pair] == ours[name[2]])
					same += both[pair]
			}
			print named, same
		}'
}

# perf often stops a frame or two short of a program's entry, which is let pass as whole.
perfs_whole() {
	"$perf" script -i perf.data --no-inline -F ip,sym | awk -v RS= '
		/ (_start|_dl_start_user|__libc_start_[^ \n]*|_*clone3?)(\n|$)/ { n++ } END { print n + 0 }'
}

compare() {
	local named same

	"$perf" record -q --no-bpf-event -e cpu-clock "${scope[@]}" --call-graph dwarf \
		-o perf.data "$@" >/dev/null
	read -r named same < <(count_matches)
	require "$named > 1000" "too few samples"
	row "samples" "$(sprof_count perf.data samples)" \
		"$("$perf" script -i perf.data -G -F tid | wc -l)" "ratio == 1"
	row "named, in functions of equal totals" "$same" "$named" "ratio >= 0.99"
	row "whole stacks" "$(sprof_count perf.data whole)" "$(perfs_whole)" "ratio >= 1"
	row "CPU ms, perf with --no-inline" "$(cpu_ms 5 sprofalyze perf.data)" \
		"$(cpu_ms 3 "$perf" report -i perf.data --stdio --no-inline)" "ratio <= 0.1"
}

host() {
	local release perf packing scope=()

	unset DEBUGINFOD_URLS
	export PERF_BUILDID_DIR=$PWD/cache
	((!EUID)) || scope=(--all-user --user-callchains)
	preprocess
	for release in bookworm: trixie:-z; do
		packing=${release#*:}
		perf=$("$TOP/selftests/vm/fetch" perf "${release%:*}")/usr/bin/perf
		heading "$("$perf" --version) $packing"
		# shellcheck disable=SC2086
		compare $packing -m 1024 -- gcc -O2 -g -c ./*.i
	done
	rm -rf perf.data* cache
}

bench_main "$@"
