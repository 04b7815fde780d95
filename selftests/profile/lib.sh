# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the commands share. Most work on ./profile.stat.out, on its
# folded stacks in ./stacks, and on what the workload says it took, in ./truth.

. "$(dirname "$0")/../lib/tap.sh"

unset SUDO_UID SUDO_GID
# "sprofalyze info" asks dpkg, whose lists are slow to read in a guest.
export DPKG_ADMINDIR=/nonexistent
status='' out='' err=''

# Every case leaves the machine as it found it; undo COMMAND... adds to that.
undo() {
	undone=("$(printf '%q ' "$@")" "${undone[@]}")
}

teardown() {
	local step job

	for job in $(jobs -p); do
		kill -KILL "$job" 2>/dev/null
	done
	for step in "${undone[@]}"; do
		eval "$step"
	done
}

# start [--name NAME] [OPTION]...: starts a recording, whose process is $recorder.
start() {
	local name=default

	[[ ${1-} != --name ]] || name=$2
	profile start "$@"
	undo stop_quietly "$name"
	recorder=$(profile status --name "$name" | sed -n 's/.*, process //p')
}

stop_quietly() {
	[[ -e /run/sprof/$1.sock || -e /run/sprof/$1.last ]] || return 0
	[[ -z ${recorder-} ]] || kill -CONT "$recorder"
	profile stop --name "$1"
}

fold_stacks() {
	rm -f lateness
	sprofalyze export -t folded >stacks
	awk '{ print $NF, $0 }' stacks | sort -nr | sed -n 1,8p | cut -c-400
}

stop() {
	profile stop
	fold_stacks
}

# record [OPTION]... -- COMMAND...
record() {
	profile record "$@" >truth
	fold_stacks
}

# info FILTER [FILE]...: a part of "sprofalyze info --json".
info() {
	sprofalyze info --json "${@:2}" | jq -cr "$1"
}

described() {
	info ".recordings[0].description | $1"
}

calc() {
	awk "BEGIN { print $1 }"
}

# samples REGEX: how many are in the stacks that match.
samples() {
	pattern=$1 awk '{ n = $NF; sub(/ [0-9]+$/, "") }
		$0 ~ ENVIRON["pattern"] { sum += n } END { print sum + 0 }' stacks
}

truth() {
	awk -v name="$1" '$1 == name { sum += $2 } END { print sum + 0 }' truth
}

# assert_share PART WHOLE PERCENT: of the samples that match WHOLE, of which
# there are enough to tell, at least PERCENT match PART.
assert_share() {
	local part whole

	part=$(samples "$1") whole=$(samples "$2")
	((whole >= 50)) || fail "only $whole samples match /$2/"
	((100 * part < $3 * whole)) || return 0
	part=$1 whole=$2 awk '{ line = $0; sub(/ [0-9]+$/, "") }
		$0 ~ ENVIRON["whole"] && $0 !~ ENVIRON["part"] && shown++ < 5 {
			print "not counted:", line }' stacks
	fail "/$1/ has $part of the $whole samples in /$2/"
}

# lateness [FILTER]...: how many ticks a sample stands for. The first answer is
# kept, since asking takes a second in a guest.
# shellcheck disable=SC2120
lateness() {
	[[ -s lateness ]] || info '.nominal_samples / .effective_samples' "$@" >lateness
	echo "$(<lateness)"
}

# assert_seconds REGEX SECONDS [HZ [STRAYED]]: the samples that match stand for
# SECONDS, within four deviations of a Poisson count, which overstates the timer's.
# A late tick is one sample that counts as several, so such a file has fewer to go
# by. STRAYED late ticks are known to have gone to other threads.
assert_seconds() {
	local want slack

	want=$(calc "$2 * ${3:-997}")
	slack=$(calc "4 * sqrt($want * $(lateness))")
	assert_between "$(samples "$1")" "$(calc "$want - $slack - ${4:-0}")" \
		"$(calc "$want + $slack")"
}

# Nothing that the module took is unaccounted for.
assert_balanced() {
	local taken

	taken=$(sprofalyze info | sed -nE 's/^Ticks:? +([0-9]+) taken.*/\1/p')
	assert_eq "$(info '.samples + .lost')" "$taken"
}

files() {
	find . ! -type d -printf '%p %i %s %C@\n'
}

small_disk() {
	mkdir disk
	mount -t tmpfs -o size=256k tmpfs disk
	undo umount disk
}

# refused STATUS REGEX COMMAND...: also checks that nothing here has changed.
refused() {
	local before

	before=$(files)
	run "${@:3}"
	assert_eq "$status" "$1"
	assert_match "$err" "$2"
	assert_eq "$out" ""
	assert_eq "$(files)" "$before"
}

# await COMMAND...: until it succeeds. The limit only keeps a hang readable.
await() {
	local limit=$((SECONDS + 90 * ${PATIENCE:-1}))

	until "$@"; do
		((SECONDS < limit)) || fail "never true: $*"
		sleep 0.1
	done
}

status_shows() {
	[[ $(profile status) =~ $1 ]]
}

has_ended() {
	[[ ! -e /proc/$1/fd/0 ]]
}

# Sets $cpu.
need_second_cpu() {
	cpu=1
	taskset -c "$cpu" true || skip "needs a second CPU"
}
