#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How many stacks are whole in real programs, and whether they are eu-stack's.
# $JOBS picks some of them.

. "$(dirname "$0")/bench.sh"
. "$TOP/selftests/lib/stopped.sh"

HERE=$TOP/selftests/bench/stacks
STOPS=3
read -ra programs <<<"${JOBS:-clang cc1plus perl git postgres redis-server \
gopher gofmt rg make node}"

# perf runs outside, so that sprof meets every file afresh. Its rate is low
# because its stack copies would otherwise crowd out the program.
record_both() {
	local rate=199 perf

	[[ $1 != @(clang|cc1plus|make|gofmt) ]] || rate=49
	perf=(perf record -e cpu-clock -F "$rate" --no-buildid --no-bpf-event)
	quietly "${perf[@]}" -g -o "/tmp/$1.fp" -- \
		"${perf[@]}" --call-graph dwarf -o "/tmp/$1.dwarf" -- \
		profile record --no-wall -o "$1.sprof" -- "$HERE/job" "$1"
	mv "/tmp/$1".{fp,dwarf} .
}

# Stops the program's newest process now and then, and then ends the job.
take_snapshots() {
	local stops=$STOPS job pid

	# Most stops find make in clone3, which eu-stack cannot leave.
	[[ $1 != make ]] || stops=$((8 * STOPS))
	setsid "$HERE/job" "$1" >/tmp/job.log 2>&1 &
	job=$!
	while ((stops)) && [[ -e /proc/$job ]]; do
		sleep 0.3
		pid=$(pgrep -nx "$1") || continue
		[[ $1 != postgres ]] || pgrep -x pgbench >/dev/null || continue
		snapshot "$pid"
		stops=$((stops - 1))
	done
	kill -- "-$job" || :
	wait "$job" || :
}

guest() {
	local name

	for name in "${programs[@]}"; do
		record_both "$name"
		# eu-stack has nothing to go by in a stripped Go program.
		[[ $name != gofmt ]] || continue
		quietly profile start -p $$ -f 99 -o "$name.waits"
		take_snapshots "$name" >"$name.snapshots" 2>"$name.log"
		quietly profile stop
	done
}

# PostgreSQL refuses root, who is the only user that can reach some checkouts.
make_database() {
	local folder as=()

	ln -s "$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)" postgresql
	folder=$(mktemp -d)
	if ((!EUID)); then
		chown nobody "$folder"
		as=(setpriv --reuid=nobody)
	fi
	# shellcheck disable=SC2016
	"${as[@]}" env -C "$folder" PATH="$(realpath postgresql):$PATH" \
		PGHOST="$folder" PGUSER=bench PGDATA=. sh -ec '
		initdb --no-sync -U bench --wal-segsize=1
		pg_ctl start -o "-k $PGHOST -c listen_addresses="
		trap "pg_ctl stop" EXIT
		pgbench -i postgres' >database.log 2>&1 ||
		die "cannot make a database: $(<database.log)"
	tar -cf database.tar -C "$folder" .
	rm -rf "$folder"
}

prepare() {
	top_make tools
	clang -E -o clang.ii "$HERE/input.cc"
	g++ -E -o gcc.ii "$HERE/input.cc"
	tar -cf sources.tar -C "$TOP" userspace module
	go env GOROOT >goroot
	cp "$BUILD/workloads/gopher" .
	[[ ${programs[*]} != *postgres* ]] || make_database
}

line() {
	printf '%-13s %8s %8s %8s %8s %8s %9s %7s  %s\n' "$@" | sed 's/ *$//'
}

judge() {
	local pattern=$1 target=99 verdict=met equal=0 stacks=0 frames=0
	local samples whole fp dwarf their_samples unnamed

	[[ $1 != make ]] || pattern='*'
	[[ $1 != node ]] || target=95
	read -r samples whole _ fp their_samples dwarf unnamed < <("$HERE/count" \
		"$BUILD/tools/digest_dump" "$pattern" "$1".{sprof,fp,dwarf} 2>"$1.cuts")
	require "$samples >= 500 && $their_samples >= 100" "too few samples of $1"
	require "$(sprof_count "$1.sprof" lost) == 0" "sprof lost samples of $1"
	if [[ -e $1.waits ]]; then
		read -r equal stacks frames < <(sprofalyze export -t jsonl --wall \
			"$1.waits" 2>"$1.warnings" |
			"$TOP/selftests/lib/same_stacks" "$1.snapshots")
		require "$stacks > 0" "eu-stack saw nothing of $1"
	fi
	if ! holds "$whole >= $target && $equal == $stacks && $unnamed == 0"; then
		verdict=MISS
		missed=1
	fi
	line "$1" "$samples" "$whole%" "$fp%" "$dwarf%" "$unnamed" \
		"$equal/$stacks" "$frames" "$target% $verdict"
}

host() {
	local name

	prepare
	run_guest --cpus 2 --timeout 3600 --env "JOBS=${programs[*]}"
	line "" "" whole: perf perf names "same as" "" ""
	line "" samples sprof -g dwarf missed eu-stack frames target
	for name in "${programs[@]}"; do
		judge "$name"
	done
}

bench_main "$@"
