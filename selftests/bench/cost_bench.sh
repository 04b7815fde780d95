#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The instructions that a sample costs, from the interrupt to the file: at 35 frames,
# and in a compiler. A short and a long run separate start-up from the steady cost.

. "$(dirname "$0")/bench.sh"

DEPTH=35
REPEATS=5

# with_floor FILE COMMAND...: FILE gets the number of ticks.
with_floor() {
	insmod sprof_floor.ko
	"${@:2}"
	cat /sys/module/sprof_floor/parameters/ticks >"$1"
	rmmod sprof_floor
}

# under PROFILER FILE COMMAND... The lean runs skip perf's closing pass over its
# samples, which collects build IDs.
under() {
	local perf=(perf record -F 997 -e cpu-clock --no-buildid-cache -o "$2")
	local lean=("${perf[@]}" --no-buildid --no-bpf-event)

	case $1 in
	bare) "${@:3}" ;;
	barefp) "$3-fp" "${@:4}" ;;
	floor) with_floor "${@:2}" ;;
	sprof*) profile record -f 997 -o "$2" -- "${@:3}" ;;
	lean) "${lean[@]}" --call-graph dwarf -- "${@:3}" ;;
	dwarf) "${perf[@]}" --call-graph dwarf -- "${@:3}" ;;
	fp) "${lean[@]}" -g -- "$3-fp" "${@:4}" ;;
	esac
}

# measure REPEATS: the first run of each kind only warms up. For the tower, a length is in
# millions of instructions, each of which earns about one sample; for cc1 it is in files.
measure() {
	local -A sizes=(
		[tower-first]=50 [tower-short]=1000 [tower-long]=6000
		[cc1-first]=0 [cc1-short]=1 [cc1-long]=4
	)
	local sources=(./*.i) command length run before busy

	for run in tower-{bare,barefp,floor,dwarf,lean,fp} cc1-{bare,sprof,dwarf} \
		$(seq -f tower-sprof%g "$1"); do
		for length in first short long; do
			command=(./tower "${sizes[${run%-*}-$length]}" 10000)
			# The compiler's own work depends on its addresses.
			[[ $run == tower-* ]] ||
				command=(setarch -R gcc -O2 -S -xcpp-output constants
					 "${sources[@]:0:${command[1]}}")
			read_busy
			before=$busy
			quietly under "${run#*-}" "results/$run-$length.data" "${command[@]}"
			read_busy
			echo $((busy - before)) >"results/$run-$length.busy"
		done
	done
}

guest() {
	in_memory "measure $REPEATS" perf gcc "$(gcc -print-prog-name=cc1)" seq setarch \
		insmod rmmod
}

# samples RUN LENGTH
samples() {
	case $1 in
	*-floor) cat "$1-$2.data" ;;
	*-sprof*) sprof_count "$1-$2.data" samples ;;
	*) perf_samples "$1-$2.data" ;;
	esac
}

# solve RUN BASELINE: fills in its whole, steady and fixed cost.
solve() {
	local few many less more

	few=$(samples "$1" short)
	many=$(samples "$1" long)
	require "$many >= 0.95 * $(<"$2-long.busy") / 1e6" "$1 took too few samples"
	less=$(($(<"$1-short.busy") - $(<"$2-short.busy")))
	more=$(($(<"$1-long.busy") - $(<"$2-long.busy")))
	count[$1]=$many
	whole[$1]=$(calc "$more / $many")
	steady[$1]=$(calc "($more - $less) / ($many - $few)")
	fixed[$1]=$(calc "($less - ${steady[$1]} * $few) / 1e6")
}

# Solves each repeat, and lets the median one stand for all as tower-sprof.
solve_repeats() {
	local costs run file

	costs=$(for run in $(seq -f tower-sprof%g "$REPEATS"); do
		solve "$run" tower-bare
		echo "${steady[$run]} $run"
	done | sort -g)
	read -r least _ <<<"$costs"
	read -r most _ < <(tail -n 1 <<<"$costs")
	read -r _ run < <(sed -n "$(((REPEATS + 1) / 2))p" <<<"$costs")
	for file in "$run"-*; do
		cp "$file" "tower-sprof-${file#*-*-}"
	done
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
	local run

	deep[tower-sprof]=$(sprofalyze export -t folded tower-sprof-long.data |
		share_of_stacks '^_start$' "$DEPTH")
	for run in tower-{dwarf,lean}; do
		deep[$run]=$(perf_stacks "$run-long.data" |
			share_of_stacks '^_start$' "$DEPTH")
	done
	# libc has no frame pointers, so the two frames above main's caller go.
	deep[tower-fp]=$(perf_stacks tower-fp-long.data | share_of_stacks . $((DEPTH - 2)))
	for run in "${!deep[@]}"; do
		require "${deep[$run]} >= 99" "the stacks of $run are cut"
	done
	for run in {tower,cc1}-sprof; do
		require "$(sprof_count "$run-long.data" lost) == 0" "$run lost samples"
		require "$(sprof_count "$run-long.data" truncated) <= ${count[$run]} / 100" \
			"$run calls its stacks cut"
	done
}

# compare RUN TITLE [TARGET]
compare() {
	local ours=${1%-*}-sprof

	heading "$2"
	row "instructions a sample, all told" "${whole[$ours]}" "${whole[$1]}" "${3-}"
	row "instructions a sample, steady" "${steady[$ours]}" "${steady[$1]}" "${3-}"
	row "million instructions, start and end" "${fixed[$ours]}" "${fixed[$1]}"
	row "samples" "${count[$ours]}" "${count[$1]}"
	[[ ! -v deep[$1] ]] || row "% with the expected stack" "${deep[$ours]}" "${deep[$1]}"
}

host() {
	local -A count whole steady fixed deep
	local run least most

	cp "$BUILD"/workloads/tower{,-fp} .
	select_kernel "${KERNELS%% *}"
	kernel_make KMOD_TREE="$BUILD/kmod/$kernel_release" kmod-tree >&2
	cp "$BUILD/kmod/$kernel_release/sprof_floor.ko" .
	preprocess
	# Folding these uses cc1's libraries, so reading them is part of every run's start-up.
	seq 1000 | sed 's/.*/double x& = __builtin_sin(&);/' >constants
	run_guest --icount
	solve_repeats
	for run in tower-{floor,sprof,dwarf,lean} cc1-{sprof,dwarf}; do
		solve "$run" "${run%-*}-bare"
	done
	solve tower-fp tower-barefp
	check_stacks
	compare tower-fp "perf -g --no-buildid, frame pointers" "ratio <= 0.75"
	compare tower-dwarf "perf --call-graph dwarf" "ratio <= 0.35"
	compare tower-lean "perf --call-graph dwarf --no-buildid"
	compare cc1-dwarf "cc1, perf --call-graph dwarf" "ratio <= 0.40"
	columns "An empty timer" sprof timer ratio
	row "instructions a sample, steady" "${steady[tower-sprof]}" "${steady[tower-floor]}"
	columns "The spread over $REPEATS runs" range median ratio target
	row "instructions a sample, steady" "$(calc "$most - $least")" \
		"${steady[tower-sprof]}" "ratio <= 0.03"
	echo "Each round of a rep copy counts, which is hard on perf's stack copies."
}

bench_main "$@"
