# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Takes the stacks of a process with eu-stack, for lib/same_stacks to compare.

# is_in_state PID REGEX: whether all its threads are, or it has gone.
is_in_state() {
	local file line

	for file in "/proc/$1"/task/*/stat; do
		read -r line 2>/dev/null <"$file" || continue
		[[ ${line##*) } =~ ^($2) ]] || return 1
	done
}

# snapshot PID: stops it wherever it is, prints its mappings and its stacks, and
# lets it go on. To a recording with --wall, that is a wait with the same stacks.
snapshot() {
	kill -STOP "$1" 2>/dev/null || return 0
	until is_in_state "$1" 'T|Z'; do
		sleep 0.02
	done
	echo "PROCESS $1"
	cat "/proc/$1/maps" || :
	# It fails if it cannot finish a stack, which the comparison then shows.
	DEBUGINFOD_URLS='' eu-stack -q -n 0 -p "$1" || :
	kill -CONT "$1" 2>/dev/null || :
}
