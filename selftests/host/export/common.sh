# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the exports share.

# shellcheck source=selftests/host/analysis/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../analysis/common.sh"

# 100 ms of CPU time in two processes, and a wait of 200 ms.
make_machine() {
	make_profile <<-EOF
		describe '{"wall": true, "started": 1700000000000000000}'
		object /bin/app build_id=0123abcd
		thread 10 10 db
		sample 45 main;query;scan
		sample 5 main;query;query;plan;query
		thread 10 11 writer process=db
		sample 15 main;/lib/libc.so.6!write;[kernel]!write cpu=1 flags=1
		segment
		thread 20 20 web
		sample 30 main;serve
		sample 5 render end=2
		sample 1 main;serve;[kernel]!read $(blocked network 200 300) waker=20
	EOF
}

make_lines() {
	build_store -O2
	profile_store <<-EOF
		sample 7 main@after_first;lookup@in_mix
		sample 3 main@after_second;save@in_save
	EOF
}

pprof() {
	go tool pprof -unit=ns -nodefraction=0 "$@" 2>complaints
	assert_eq "$(<complaints)" ""
}

# in_firefox FILE FILTER: runs a jq filter, with export/firefox.jq, on a sound profile.
in_firefox() {
	assert_eq "$(jq -L "$TEST_DIR/export" -r 'include "firefox"; faults' "$1")" ""
	jq -L "$TEST_DIR/export" -cr "include \"firefox\"; . as \$p | $2" "$1"
}
