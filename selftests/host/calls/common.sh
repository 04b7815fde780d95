# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# For tests of call profiles.

. "$(dirname "$0")/../lib/tap.sh"

LIB=$(dirname "$(command -v profile)")/../lib
HOOKED=$WORKLOADS/hooked

# Every case has a fresh folder, and keeps its shared memory there.
export CPROF_DIR=.
unset CPROF_PATHS CPROF_DEPTH CPROF_KEEP SUDO_UID SUDO_GID

teardown() {
	[[ -z ${pid-} ]] || kill -9 "$pid" 2>/dev/null
}

record() {
	profile record --calls -- "$@"
}

preloaded() {
	LD_PRELOAD=$LIB/libcprof.so "$@"
}

# start COMMAND...: in the background, with its output on 7 and its input on 8.
start() {
	mkfifo to from
	LD_PRELOAD=$LIB/libcprof.so "$@" <to >from &
	pid=$!
	exec 8>to 7<from
	rm to from
}

# reach WORD: waits until the program says so.
reach() {
	local word

	read -r word <&7
	assert_eq "$word" "$1"
}

go_on() {
	echo >&8
}

kill_it() {
	kill -9 "$pid"
	wait "$pid" || true
	pid=
}

# Prints "CALLS PATH" for each, and "--" between processes.
paths() {
	cprofalyze --json | jq -r '[.processes[] |
		[.paths[] | "\(.calls) \(.path | join(";"))"] | join("\n")] |
		join("\n--\n")'
}

# assert_paths LINE...
assert_paths() {
	assert_eq "$(paths)" "$(printf '%s\n' "$@")"
}

# figure_of FUNCTION KEY: summed over the processes.
figure_of() {
	cprofalyze -f --json | jq --arg name "$1" \
		"[.processes[].functions[] | select(.function == \$name).$2] | add"
}
