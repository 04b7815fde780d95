#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf back end beside perf itself, on a compile. It needs no module, so it runs in
# real time on this machine, as the caller.

. "$(dirname "$0")/bench.sh"

ROUNDS=${ROUNDS:-3}
# perf does not leave the kernel out by itself where it has to.
EVENT=cpu-clock
perf stat -e cpu-clock:k true &>/dev/null || EVENT=cpu-clock:u
PERF=(perf record -F 997 -e "$EVENT" --no-buildid-cache --call-graph dwarf -z -o perf.data)

# The compile writes its own CPU time, so that the rest of the whole is the recorder's.
write_compile() {
	cat >compile <<-'END'
	#!/bin/bash
	set -e
	for source in *.i; do
	    gcc -O2 -g -c -o object.o "$source"
	done
	times >compile.times
	END
	chmod +x compile
}

# Of a file that "times" wrote.
seconds_in() {
	awk -F'[ms ]+' '{ sum += 60 * ($1 + $3) + $2 + $4 } END { print sum }' "$1"
}

# recording_ms RECORDER...: its CPU time, with its helpers'.
recording_ms() {
	("$@" -- ./compile &>record.log && times >all.times) || die "$* failed: $(<record.log)"
	calc "1000 * ($(seconds_in all.times) - $(seconds_in compile.times))"
	echo
}

# elapsed_ms COMMAND...
elapsed_ms() {
	local start=$EPOCHREALTIME

	"$@" >/dev/null 2>report.log || die "$* failed: $(<report.log)"
	calc "1000 * ($EPOCHREALTIME - $start)"
}

median() {
	sort -g "$1" | sed -n "$(((ROUNDS + 1) / 2))p"
}

host() {
	local ours theirs round

	perf stat -e cpu-clock:u true &>/dev/null || die "perf_event_open is forbidden here"
	preprocess
	write_compile
	export SPROF_CACHE_PATH='' DEBUGINFOD_URLS=''
	for ((round = 0; round < ROUNDS; round++)); do
		recording_ms profile record --backend perf -f 997 -o sprof.data >>sprof.cpu
		recording_ms "${PERF[@]}" >>perf.cpu
	done
	ours=$(sprof_count sprof.data samples)
	theirs=$(perf_samples perf.data)
	require "$ours >= 3000" "too few samples"
	require "$(sprof_count sprof.data lost) <= $ours / 100" "sprof lost samples"
	require "$(sprof_count sprof.data truncated) <= $ours / 100" "sprof's stacks are cut"

	heading "perf --call-graph dwarf -z, no module"
	row "samples" "$ours" "$theirs"
	row "recorder's CPU time, ms" "$(median sprof.cpu)" "$(median perf.cpu)" "ratio <= 1"
	row "file, kB" "$(calc "$(stat -c %s sprof.data) / 1e3")" \
		"$(calc "$(stat -c %s perf.data) / 1e3")" "ratio <= 0.1"
	row "first report, ms" "$(elapsed_ms sprofalyze sprof.data)" \
		"$(elapsed_ms perf report -i perf.data --stdio --no-inline --no-children)" "ratio <= 0.1"
}

bench_main "$@"
