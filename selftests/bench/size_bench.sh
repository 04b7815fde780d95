#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The file's size and the recorder's memory, while gcc compiles sprof's sources.

. "$(dirname "$0")/bench.sh"

MIN_SAMPLES=20000

# Writes the program to profile. It goes round the sources until it is told that
# there are enough samples or, the second time, has compiled just as many.
write_compile() {
	cat >compile <<-END
	#!/bin/bash
	set -e
	echo 0 >$CGROUPS/cgroup.procs
	sources=(*.i) count=0 limit=
	[[ ! -e compiled ]] || read -r limit <compiled
	until [[ \$count == "\$limit" || ! \$limit && -e /tmp/enough ]]; do
	    gcc -O2 -g -c -o /tmp/object.o "\${sources[count++ % \${#sources[@]}]}"
	done
	echo \$count >compiled
	END
	chmod +x compile
}

await_enough_samples() {
	until [[ $(profile status 2>&1) =~ ([0-9]+)\ samples\ kept ]] &&
		((BASH_REMATCH[1] >= MIN_SAMPLES)); do
		sleep 2
	done
	: >/tmp/enough
}

# sum_of_peaks CGROUP: sets sum to the peak resident KiB of its processes.
sum_of_peaks() {
	local pids pid status

	sum=0
	mapfile -t pids <"$1/cgroup.procs"
	for pid in "${pids[@]}"; do
		status=
		read -rd '' status 2>/dev/null <"/proc/$pid/status" || true
		[[ ! $status =~ VmHWM:[[:space:]]*([0-9]+) ]] ||
			sum=$((sum + BASH_REMATCH[1]))
	done
}

# watch_memory NAME RECORDER...: the compile leaves the recorder's cgroup.
watch_memory() {
	local cgroup=$CGROUPS/$1 peak=0 sum

	mkdir "$cgroup"
	in_cgroup "$cgroup" "${@:2}" -- ./compile >"$1.log" 2>&1 &
	while [[ -e /proc/$! ]]; do
		sum_of_peaks "$cgroup"
		peak=$((sum > peak ? sum : peak))
		read -rt 0.05 <>/tmp/silence || true
	done
	wait $! || die "$1 failed: $(<"$1.log")"
	calc "$peak * 1024 / 1e6" >"$1.resident"
	calc "$(<"$cgroup/memory.peak") / 1e6" >"$1.charged"
}

guest() {
	mount_cgroups
	mkfifo /tmp/silence
	# Neither recorder is to sample, or be charged for, reading the compiler.
	cat "$(gcc -print-prog-name=cc1)" ./*.i >/dev/null
	quietly gcc -c -o /tmp/object.o -xc /dev/null
	quietly perf --version
	await_enough_samples &
	watch_memory sprof profile record -f 997 -o sprof.data
	watch_memory perf perf record -F 997 -e cpu-clock --no-buildid-cache \
		--call-graph dwarf -z -o perf.data
}

host() {
	local ours theirs our_bytes their_bytes

	preprocess
	write_compile
	run_guest --cpus 2
	ours=$(sprof_count sprof.data samples)
	theirs=$(perf_samples perf.data)
	our_bytes=$(stat -c %s sprof.data)
	their_bytes=$(stat -c %s perf.data)
	require "$ours >= $MIN_SAMPLES" "too few samples"
	require "$(sprof_count sprof.data lost) == 0" "sprof lost samples"
	require "$(sprof_count sprof.data truncated) <= $ours / 100" \
		"sprof's stacks are cut"

	heading "perf --call-graph dwarf -z"
	row "samples of $(<compiled) compiles" "$ours" "$theirs"
	row "file, kB" "$(calc "$our_bytes / 1e3")" \
		"$(calc "$their_bytes / 1e3")"
	row "bytes a sample" "$(calc "$our_bytes / $ours")" \
		"$(calc "$their_bytes / $theirs")" "ratio <= 0.1"
	row "peak MB resident, with helpers" "$(<sprof.resident)" \
		"$(<perf.resident)" "sprof < 100"
	row "peak MB charged, with the kernel's" "$(<sprof.charged)" "$(<perf.charged)"
}

bench_main "$@"
