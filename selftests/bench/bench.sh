# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What benchmarks share. NAME_bench.sh defines two functions and ends with
# bench_main "$@". Both start in an empty folder, build/bench/NAME:
#
#   host    prepares, calls run_guest, and prints the results with row
#   guest   runs the profilers, as root, with the module loaded

. "$(dirname "${BASH_SOURCE[0]}")/../lib/common.sh"
. "$TOP/selftests/vm/kernel.sh"

CGROUPS=/sys/fs/cgroup

# run_guest [OPTION]...: on the first of $KERNELS; the options are vm/run's.
run_guest() {
	say "Measuring ${PWD##*/} in a guest..."
	"$TOP/selftests/vm/run" --kernel "${KERNELS%% *}" --timeout 900 \
		--console "$PWD/console.log" "$@" -- "$script" --guest
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
	"$@" >/tmp/output 2>&1 || die "$* failed: $(</tmp/output)"
}

# Makes NAME.i of some of sprof's sources. On the host, so that the guest spends its
# time in the compiler, not in 9p.
preprocess() {
	local source flags

	read -ra flags < <(pkg-config --cflags glib-2.0)
	for source in "$TOP"/userspace/{elf,digest,debuginfo}/*.c; do
		gcc -E -O2 -D_GNU_SOURCE -I"$TOP"/{userspace,include,include/uapi} \
			"${flags[@]}" -o "$(basename "$source" .c).i" "$source"
	done
}

mount_cgroups() {
	mount -t cgroup2 none "$CGROUPS"
	echo +memory >"$CGROUPS/cgroup.subtree_control"
}

# in_cgroup CGROUP COMMAND...
in_cgroup() {
	(echo 0 >"$1/cgroup.procs" && exec "${@:2}")
}

# Under --icount, sets busy: the instructions since boot, or nanoseconds not idle.
# shellcheck disable=SC2034
read_busy() {
	busy=$(awk '/^now at/ { n += $3 } /\.(idle|iowait)_sleeptime/ { n -= $3 }
		    END { printf "%.0f", n }' /proc/timer_list)
}

# in_memory FUNCTION FILE...: runs FUNCTION in a root that is all in memory. It has the
# recorder, each FILE, found on PATH unless it has a slash, and a copy of this folder.
# What FUNCTION leaves in ./results comes back here.
#
# While a guest under --icount waits for the host's files, its clock races and its timers
# fire. That costs millions of instructions, and how many depends on the host's load.
in_memory() {
	local root=/tmp/root file

	mkdir "$root"
	mount -t tmpfs -o size=90% none "$root"
	mkdir -p "$root"/{dev,proc,run,sys,tmp} "$root$PWD/results"
	for file in profile bash awk cat env rm "${@:2}"; do
		[[ $file == */* ]] || file=$(type -P "$file")
		cp -L --parents -t "$root" "$file"
		{ ldd "$file" 2>/dev/null || true; } | grep -o '/[^ ]*' || true
	done | sort -u | xargs cp -L --parents -t "$root" /etc/ld.so.cache
	cp ./* "$root$PWD"
	# khugepaged works every ten seconds, for whichever run is under way.
	echo never >/sys/kernel/mm/transparent_hugepage/enabled
	for file in dev proc sys; do
		mount --rbind "/$file" "$root/$file"
	done
	chroot "$root" env -C "$PWD" bash -euc "$(declare -f); $1"
	# Direct, since a long writeback would look hung on this guest's clock.
	for file in "$root$PWD"/results/*; do
		dd if="$file" of="${file##*/}" bs=1M oflag=direct status=none
	done
}

calc() {
	awk "BEGIN { printf \"%.6f\", $1 }"
}

holds() {
	awk "BEGIN { exit !($1) }"
}

# require CONDITION WHAT: a figure means nothing unless this holds.
require() {
	holds "$1" || die "no valid measurement: $2 ($1 is false)"
}

# sprof_count FILE KEY
sprof_count() {
	sprofalyze info --json "$1" | jq -e ".$2"
}

perf_samples() {
	perf script -i "$1" -G -F tid | wc -l
}

columns() {
	printf '%-38s %9s %9s %6s  %s\n' "$@" | sed 's/ *$//'
}

heading() {
	columns "$1" sprof perf ratio target
}

figure() {
	awk -v n="$1" 'BEGIN { printf n < 100 ? "%.1f" : "%.0f", n }'
}

# row LABEL SPROF PERF [TARGET]: TARGET is a condition on "ratio" or "sprof".
row() {
	local target=${4-} ratio condition

	ratio=$(calc "$2 / $3")
	condition=${target/ratio/$ratio}
	if [[ $target ]] && holds "${condition/sprof/$2}"; then
		target="${target#* } met"
	elif [[ $target ]]; then
		target="${target#* } MISS"
		missed=1
	fi
	columns "  $1" "$(figure "$2")" "$(figure "$3")" \
		"$(printf %.3f "$ratio")" "$target"
}

bench_main() {
	local script folder missed=0

	if [[ ${1-} == --guest ]]; then
		guest
		return
	fi
	export LC_ALL=C PATH=$BUILD/bin:$PATH
	script=$(realpath "$0")
	folder=$BUILD/bench/$(basename "$script" _bench.sh)
	rm -rf "$folder"
	mkdir -p "$folder"
	cd "$folder" || exit
	host
	exit "$missed"
}
