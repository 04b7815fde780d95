#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The analyser's speed and memory. A guest records, and the host analyses.

. "$(dirname "$0")/bench.sh"

MIN_SAMPLES=500000
LONG_SAMPLES=10000000
FREQUENCY=24000
FUNCTIONS=5000
RUNS=5

compile() {
	local source

	while :; do
		for source in obj/*/*.o; do
			[[ ! -e /tmp/enough ]] || return 0
			gcc -O2 -g -c -x cpp-output -o /tmp/object.o "$source"
		done
	done
}

# record_until SAMPLES FILE
record_until() {
	rm -f /tmp/enough
	compile &
	quietly profile start -f "$FREQUENCY" -o "$2"
	until [[ $(profile status 2>&1) =~ ([0-9]+)\ samples\ kept ]] &&
		((BASH_REMATCH[1] >= $1)); do
		sleep 0.2
	done
	quietly profile stop
	: >/tmp/enough
	wait $!
}

# Both profilers watch the whole machine at once, so they see the same work.
guest() {
	local perf file

	echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
	cat /proc/kallsyms >/tmp/kallsyms.data
	# The samples are to be of compiling, not of reading from the host.
	cat "$(gcc -print-prog-name=cc1)" obj/*/*.o templates >/dev/null
	quietly perf --version
	quietly profile record -f "$FREQUENCY" --no-wall -o /tmp/lines.data -- ./templates
	quietly gcc -c -o /tmp/object.o -xc /dev/null
	record_until $((MIN_SAMPLES / 10)) /tmp/tenth.data
	# perf is slow to start. The pipe opens once it samples, and ends it too.
	mkfifo /tmp/recording
	perf record -q -a -g -F "$FREQUENCY" -e cpu-clock:I -m 16M --no-bpf-event \
		--no-buildid-cache -o /tmp/perf.data -- cat /tmp/recording &
	perf=$!
	record_until $((MIN_SAMPLES * 21 / 20)) /tmp/sprof.data 8>/tmp/recording
	wait "$perf"
	# Direct, since a long writeback would look hung on this guest's clock.
	for file in /tmp/*.data; do
		dd if="$file" of="${file##*/}" bs=1M oflag=direct status=none
	done
}

# With -E, the build leaves each source, preprocessed, in place of its object.
preprocess() {
	MAKEFLAGS='' make -s -C "$TOP" O="$PWD" CFLAGS='-O2 -E' \
		"$PWD/obj/libsprof.a" >/dev/null
}

# Each function has a type of its own, and so its own copies of the templates.
write_templates() {
	local i

	cat <<-'END'
	#include <algorithm>
	#include <numeric>
	#define INLINE static inline __attribute__((always_inline))
	static unsigned data[256];
	template <int N> INLINE unsigned turn(unsigned x) { return x << N | x >> (32 - N); }
	template <int N> INLINE unsigned mix(unsigned a, unsigned b)
	{ return turn<N % 7 + 1>(a) * N + std::max(a, b); }
	template <int N> INLINE unsigned fold(unsigned seed)
	{
	    return std::accumulate(data, data + 256, seed,
	        [](unsigned a, unsigned &b) { return b += mix<N>(a, b); });
	}
	END
	for ((i = 1; i <= FUNCTIONS; i++)); do
		echo "__attribute__((noipa)) unsigned f$i(unsigned x) { return fold<$i>(x); }"
	done
	echo 'int main() { unsigned x = 1; for (int i = 0; i < 200; i++) {'
	seq -f 'x = f%g(x);' "$FUNCTIONS"
	echo '} }'
}

# measure NAME COMMAND...: the medians of its CPU seconds, elapsed seconds and peak megabytes.
measure() {
	local TIMEFORMAT='%3U %3S %3R' run

	for ((run = 0; run < RUNS; run++)); do
		{ time /usr/bin/time -f %M -o memory "${@:2}" >"$1.txt" 2>"$1.log"; } 2>cpu ||
			die "$1 failed: $(<"$1.log")"
		paste cpu memory
	done >"$1.runs"
	seconds[$1]=$(awk '{ print $1 + $2 }' "$1.runs" | median)
	elapsed[$1]=$(awk '{ print $3 }' "$1.runs" | median)
	megabytes[$1]=$(awk '{ print $4 * 1024 / 1e6 }' "$1.runs" | median)
}

median() {
	sort -g | sed -n "$(((RUNS + 1) / 2))p"
}

compare_reports() {
	local ours theirs tenth

	ours=$(sprof_count sprof.data samples)
	tenth=$(sprof_count tenth.data samples)
	theirs=$(perf_samples perf.data 2>samples.log)
	require "$ours >= $MIN_SAMPLES && $theirs >= $MIN_SAMPLES" "too few samples"
	require "$(sprof_count sprof.data truncated) <= $ours / 100" \
		"sprof's stacks are cut"
	measure report sprofalyze report sprof.data
	measure tenth sprofalyze report tenth.data
	measure perf perf report -i perf.data --kallsyms kallsyms.data --force --stdio \
		--no-inline --no-children

	heading "perf report --no-inline --no-children"
	row "thousand samples" "$(calc "$ours / 1e3")" "$(calc "$theirs / 1e3")"
	row "thousand samples a CPU second" "$(calc "$ours / 1e3 / ${seconds[report]}")" \
		"$(calc "$theirs / 1e3 / ${seconds[perf]}")" "ratio >= 5"
	row "thousand samples an elapsed second" \
		"$(calc "$ours / 1e3 / ${elapsed[report]}")" \
		"$(calc "$theirs / 1e3 / ${elapsed[perf]}")" "ratio >= 20"
	row "peak MB" "${megabytes[report]}" "${megabytes[perf]}" "ratio <= 0.5"

	columns "report, on about a tenth as much" whole tenth ratio target
	row "thousand samples" "$(calc "$ours / 1e3")" "$(calc "$tenth / 1e3")"
	row "CPU nanoseconds a sample" "$(calc "${seconds[report]} * 1e9 / $ours")" \
		"$(calc "${seconds[tenth]} * 1e9 / $tenth")" "ratio <= 1"
}

# Recording so many would take the guest hours, so lengthen repeats the recording. Its
# opening comment says how it keeps the stacks from repeating more than real ones do.
compare_lengths() {
	local short long

	short=$(sprof_count sprof.data samples 2>samples.log)
	"$BUILD/tools/lengthen" sprof.data $(((LONG_SAMPLES - 1) / short + 1)) >long.data
	long=$(sprof_count long.data samples)
	require "$long >= $LONG_SAMPLES" "too few samples"
	measure long sprofalyze report long.data

	columns "report, on the recording repeated" long once ratio target
	row "thousand samples" "$(calc "$long / 1e3")" "$(calc "$short / 1e3")"
	row "elapsed nanoseconds a sample" "$(calc "${elapsed[long]} * 1e9 / $long")" \
		"$(calc "${elapsed[report]} * 1e9 / $short")"
	row "peak bytes a sample" "$(calc "${megabytes[long]} * 1e6 / $long")" \
		"$(calc "${megabytes[report]} * 1e6 / $short")" "sprof <= 50"
}

compare_lines() {
	sprofalyze export -t jsonl lines.data |
		jq -r '.stack[] | select(.object == "templates") | .address' |
		sort -u >addresses
	require "$(wc -l <addresses) >= $FUNCTIONS" "too few places were sampled"
	measure lines sprofalyze lines lines.data
	measure addr2line addr2line -i -e templates @addresses
	require "$(grep -c 'templates\.cc:' lines.txt || true) > 0" "no lines were found"

	columns "addr2line -i, on $(wc -l <addresses) addresses" lines addr2line ratio target
	row "CPU milliseconds" "$(calc "${seconds[lines]} * 1e3")" \
		"$(calc "${seconds[addr2line]} * 1e3")" "ratio <= 2"
	row "peak MB" "${megabytes[lines]}" "${megabytes[addr2line]}"
}

host() {
	local -A seconds elapsed megabytes

	unset DEBUGINFOD_URLS
	top_make tools
	preprocess
	write_templates >templates.cc
	g++ -O2 -g -o templates templates.cc
	# On a real clock, an emulator at this rate would do little but take ticks.
	run_guest --icount
	compare_reports
	compare_lengths
	compare_lines
}

bench_main "$@"
