#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recorder's time and memory, with some work and with ten times as much. It
# has a cgroup to itself, so both take in its helpers, and memory the module's.

. "$(dirname "$0")/bench.sh"

read -ra kinds <<<"${KINDS:-stacks processes threads files}"
declare -A COUNT=([stacks]=20000 [processes]=200 [threads]=300 [files]=60)

# measure KIND COUNT. Through a pipe, so that the file is not charged as well.
measure() {
	local name=$1-$2 cgroup=$CGROUPS/$1-$2

	mkdir "$cgroup"
	cat /tmp/pipe >"/tmp/$name.out" &
	SPROF_CACHE_PATH='' quietly in_cgroup "$cgroup" \
		profile record -f 20000 -m 16M -o /tmp/pipe -- \
		sh -c "echo 0 >$CGROUPS/cgroup.procs && exec ./crowd $1 $2 plugin-a.so"
	wait $!
	awk '$1 == "usage_usec" { print $2 / 1e3 }' "$cgroup/cpu.stat" >"$name.time"
	calc "$(<"$cgroup/memory.peak") / 1e6" >"$name.memory"
	mv "/tmp/$name.out" .
}

# The first run only fills the page cache.
guest() {
	local kind

	mount_cgroups
	mkfifo /tmp/pipe
	measure files 1
	measure stacks 0
	for kind in "${kinds[@]}"; do
		measure "$kind" "${COUNT[$kind]}"
		measure "$kind" $((10 * COUNT[$kind]))
	done
}

# recorded KIND FILE: how many of that kind it holds.
recorded() {
	case $1 in
	stacks) sprof_count "$2" samples ;;
	processes | threads)
		sprofalyze export -t jsonl "$2" | jq .tid | sort -u | wc -l
		;;
	files) sprofalyze info --json "$2" | jq '.objects | length' ;;
	esac
}

host() {
	local kind few many count idle

	cp "$BUILD"/workloads/{crowd,plugin-a.so} .
	run_guest --icount --env KINDS="${kinds[*]}"
	idle=$(<stacks-0.time)
	columns "Ten times the work" tenfold once ratio target
	for kind in "${kinds[@]}"; do
		few=$kind-${COUNT[$kind]} count=$((10 * COUNT[$kind]))
		many=$kind-$count
		require "$(recorded "$kind" "$many.out") >= 0.9 * $count" \
			"too few $kind were recorded"
		require "$(sprof_count "$many.out" lost) == 0" "sprof lost samples"
		row "$count $kind: million instructions" "$(<"$many.time")" \
			"$(<"$few.time")" "ratio <= 10"
		# Start-up is most of the small run, and would hide quadratic work.
		row "$count $kind: less start-up" "$(calc "$(<"$many.time") - $idle")" \
			"$(calc "$(<"$few.time") - $idle")" "ratio <= 15"
		row "$count $kind: peak MB" "$(<"$many.memory")" \
			"$(<"$few.memory")" "ratio <= 1.5"
	done
	echo "With no work: $(figure "$idle") million instructions," \
		"$(figure "$(<stacks-0.memory)") MB."
}

bench_main "$@"
