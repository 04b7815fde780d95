#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The instructions that a sample costs, from the interrupt to the file, at 35
# frames. A short and a long run separate start-up from the steady cost.

. "$(dirname "$0")/bench.sh"

DEPTH=35
# Millions of instructions, each of which earns about one sample.
SHORT=1000
LONG=6000

# under PROFILER FILE MILLIONS. The lean runs skip perf's closing pass over its
# samples, which collects build IDs.
under() {
	local perf=(perf record -F 997 -e cpu-clock --no-buildid-cache -o "$2")
	local lean=("${perf[@]}" --no-buildid --no-bpf-event)

	case $1 in
	bare) ./tower "$3" ;;
	bare-fp) ./tower-fp "$3" ;;
	sprof) profile record -f 997 -o "$2" -- ./tower "$3" ;;
	lean) "${lean[@]}" --call-graph dwarf -- ./tower "$3" ;;
	dwarf) "${perf[@]}" --call-graph dwarf -- ./tower "$3" ;;
	fp) "${lean[@]}" -g -- ./tower-fp "$3" ;;
	esac
}

# The first run only fills the page cache. Files go to memory, then to the host.
guest() {
	local profiler millions run before busy

	mkdir /tmp/runs
	for profiler in bare bare-fp sprof dwarf lean fp; do
		for millions in 50 "$SHORT" "$LONG"; do
			run=/tmp/runs/$profiler-$millions
			read_busy
			before=$busy
			quietly under "$profiler" "$run.data" "$millions"
			read_busy
			echo $((busy - before)) >"$run.busy"
		done
	done
	# The clock races while the guest waits: a long writeback would look hung.
	for run in /tmp/runs/*; do
		dd if="$run" of="${run##*/}" bs=1M oflag=direct status=none
	done
}

# samples PROFILER MILLIONS
samples() {
	if [[ $1 == sprof ]]; then
		sprof_count "$1-$2.data" samples
	else
		perf_samples "$1-$2.data"
	fi
}

# solve PROFILER BASELINE: fills in its whole, steady and fixed cost.
solve() {
	local few many less more

	few=$(samples "$1" "$SHORT")
	many=$(samples "$1" "$LONG")
	require "$many >= 0.95 * $LONG" "$1 took too few samples"
	less=$(($(<"$1-$SHORT.busy") - $(<"$2-$SHORT.busy")))
	more=$(($(<"$1-$LONG.busy") - $(<"$2-$LONG.busy")))
	count[$1]=$many
	whole[$1]=$(calc "$more / $many")
	steady[$1]=$(calc "($more - $less) / ($many - $few)")
	fixed[$1]=$(calc "($less - ${steady[$1]} * $few) / 1e6")
}

# perf_stacks FILE: as sprofalyze exports them.
perf_stacks() {
	perf script -i "$1" --no-inline -F ip,sym |
		awk 'NF { stack = ";" $2 stack }
		     !NF && stack { print "tower" stack, 1; stack = "" }'
}

# share_of_stacks ROOT FRAMES <FOLDED: the percentage from ROOT to the top.
share_of_stacks() {
	awk -v root="$1" -v frames="$2" '{ all += $NF }
		split($1, name, ";") == frames + 1 && name[2] ~ root &&
		name[frames + 1] == "top" { good += $NF }
		END { print 100 * good / all }'
}

check_stacks() {
	local profiler

	deep[sprof]=$(sprofalyze export -t folded "sprof-$LONG.data" |
		share_of_stacks '^_start$' "$DEPTH")
	for profiler in dwarf lean; do
		deep[$profiler]=$(perf_stacks "$profiler-$LONG.data" |
			share_of_stacks '^_start$' "$DEPTH")
	done
	# libc has no frame pointers, so the two frames above main's caller go.
	deep[fp]=$(perf_stacks "fp-$LONG.data" | share_of_stacks . $((DEPTH - 2)))
	for profiler in "${!deep[@]}"; do
		require "${deep[$profiler]} >= 99" "the stacks of $profiler are cut"
	done
	require "$(sprof_count "sprof-$LONG.data" lost) == 0" "sprof lost samples"
	require "$(sprof_count "sprof-$LONG.data" truncated) <= ${count[sprof]} / 100" \
		"sprof calls its stacks cut"
}

# compare PROFILER TITLE [TARGET]
compare() {
	heading "$2"
	row "instructions a sample, all told" "${whole[sprof]}" "${whole[$1]}" "${3-}"
	row "instructions a sample, steady" "${steady[sprof]}" "${steady[$1]}" "${3-}"
	row "million instructions, start and end" "${fixed[sprof]}" "${fixed[$1]}"
	row "samples" "${count[sprof]}" "${count[$1]}"
	row "% with the expected stack" "${deep[sprof]}" "${deep[$1]}"
}

host() {
	local -A count whole steady fixed deep

	cp "$BUILD"/workloads/tower{,-fp} .
	run_guest --icount
	solve sprof bare
	solve dwarf bare
	solve lean bare
	solve fp bare-fp
	check_stacks
	compare dwarf "perf --call-graph dwarf" "ratio <= 0.35"
	compare lean "perf --call-graph dwarf --no-buildid"
	compare fp "perf -g --no-buildid, frame pointers"
	echo "Each round of a rep copy counts, which is hard on perf's stack copies."
}

bench_main "$@"
