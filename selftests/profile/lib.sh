# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of the commands share. Most work on ./profile.stat.out, on its
# folded stacks in ./stacks, and on what the workload says it took, in ./truth.

# On the host, a test file gets a /run of its own, and so sees no other recording.
if [[ -v SHARED_MACHINE && ! -v PRIVATE_RUN ]] && ((!EUID)) && unshare -m true; then
	# shellcheck disable=SC2016
	PRIVATE_RUN=1 exec unshare -m sh -c 'mount -t tmpfs tmpfs /run && exec "$@"' - "$0" "$@"
fi

. "$(dirname "$0")/../lib/tap.sh"

unset SUDO_UID SUDO_GID
# "sprofalyze info" asks dpkg, whose lists are slow to read in a guest.
export DPKG_ADMINDIR=/nonexistent
status='' out='' err=''
read -r _ _ _ _ _ _ _ _ steal_at_start _ </proc/stat

# need_perf_events [WRAPPER]...: perf is the witness, so that a fault of sprof's cannot
# pass for a refusal.
# shellcheck disable=SC2120
need_perf_events() {
	"$@" perf stat -e cpu-clock:u true &>/dev/null || skip "perf_event_open is forbidden here"
}

if [[ -v SHARED_MACHINE ]]; then
	export SPROF_CACHE_PATH=''

	setup() {
		[[ -v PRIVATE_RUN ]] || skip "needs root, for a mount namespace"
		need_perf_events
	}
fi

# The seconds of steal time since this file began, as its cases may share a recording. A
# profile counts them as running time, and a workload's CPU clock does not.
stolen() {
	awk -v start="$steal_at_start" '{ print ($9 - start) / 100; exit }' /proc/stat
}

# Every case leaves the machine as it found it; undo COMMAND... adds to that.
undo() {
	undone=("$(printf '%q ' "$@")" "${undone[@]}")
}

teardown() {
	local step job

	if has_failed && [[ -e stacks ]]; then
		awk '{ print $NF, $0 }' stacks | sort -nr | sed -n 1,8p | cut -c-400
	fi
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

load_again() {
	[[ -e /sys/module/sprof ]] || insmod "$SPROF_KO"
}

fold_stacks() {
	sprofalyze export -t folded >stacks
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

# samples REGEX...: for each, how many are in the stacks that match.
samples() {
	awk 'BEGIN { for (i = 2; i < ARGC; i++) pattern[++all] = ARGV[i]; ARGC = 2 }
		{ n = $NF; sub(/ [0-9]+$/, ""); for (i = 1; i <= all; i++) if ($0 ~ pattern[i]) sum[i] += n }
		END { for (i = 1; i <= all; i++) printf "%d%s", sum[i], i < all ? " " : "\n" }' stacks "$@"
}

truth() {
	awk -v name="$1" '$1 == name { sum += $2 } END { print sum + 0 }' truth
}

# assert_share PART WHOLE PERCENT: of the samples that match WHOLE, of which
# there are enough to tell, at least PERCENT match PART.
assert_share() {
	local part whole

	part=$(samples "$1" "$2")
	whole=${part#* } part=${part% *}
	((whole >= 50)) || fail "only $whole samples match /$2/"
	((100 * part < $3 * whole)) || return 0
	fail "/$1/ has $part of the $whole samples in /$2/$(part=$1 whole=$2 awk '
		{ line = $0; sub(/ [0-9]+$/, "") }
		$0 ~ ENVIRON["whole"] && $0 !~ ENVIRON["part"] && shown++ < 3 {
			printf "\nnot counted: %s", line }' stacks)"
}

# assert_seconds REGEX NAME [PARTS [HZ]]: the samples that match stand for NAME's time
# in the truth, or one of so many equal parts of it. They may be off by four
# deviations of a Poisson count, which overstates the timer's. Each stall that the
# workload saw on its own clock adds its square to the variance.
assert_seconds() {
	local bounds

	bounds=$(awk -v name="$2" -v parts="${3:-1}" -v hz="${4:-997}" -v stolen="$(stolen)" '
		$1 == name { want += $2 * hz / parts; stalls += $3 * hz * hz }
		END {
			slack = 4 * sqrt(want + stalls)
			print want - slack, want + slack + stolen * hz
			exit !want
		}
		' truth) || fail "the truth has no time for $2"
	assert_between "$(samples "$1")" "${bounds% *}" "${bounds#* }"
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

# assert_saved FILE: it has the samples that $out or $err speaks of.
assert_saved() {
	assert_match "$out"$'\n'"$err" "^$1: .* $(info .samples "$1") samples kept"
	assert_eq "$(info '.recordings[0] | [.damaged, .end_reason != null]' "$1")" '[false,true]'
}

# The file that a message in $err sends the user to.
refuge() {
	sed -nE 's/.*the profile is in (.*) instead$/\1/p' <<<"$err"
}

small_disk() {
	mkdir disk
	mount -t tmpfs -o size=256k tmpfs disk
	undo umount -q disk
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

	until holds "$@"; do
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
