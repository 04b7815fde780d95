#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --rotate, --keep and profile snapshot, with the module. host/sinks has the finer points.

. "$(dirname "$0")/lib.sh"

script() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

test_rotated_files_sum_to_the_hits_and_each_goes_to_the_program() {
	local kept

	# shellcheck disable=SC2016
	script hook 'echo "$1" >>handed; id -u >user
		[ ! -e second ] || : >enough; [ ! -s truth ] || : >second'
	chown 4242 .
	SUDO_UID=4242 SUDO_GID=4242 profile record -e syscalls:sys_enter_getppid \
		--rotate 1s --on-rotate ./hook -o 'a b;' -- "$WORKLOADS/drummer" enough \
		>truth 2>summary
	cat summary
	assert_eq "$(<handed)" "$(printf '%s\n' "$PWD/a b;"-*)"
	assert_eq "$(<user) $(stat -c '%u %a' 'a b;'-* | sort -u)" '4242 4242 600'

	sprofalyze export -t folded 'a b;'-* >stacks
	assert_eq "$(samples ';_start;.*;main;beat;[^;]*getppid$')" "$(truth beats)"
	kept=$(sed -nE 's/.* ([0-9]+) samples kept, 0 lost.*/\1/p' summary)
	assert_eq "$(info '[.samples, all(.recordings[]; .end_reason)]' 'a b;'-*)" "[$kept,true]"
	note "$(truth beats) hits in $(wc -l <handed) files"
}

# A name gains its object once the file has a namesake, which a longer file may have.
stacks_of_brief() {
	grep '^brief;' | sed -E 's/ \([^()]*\)//g' | sort
}

test_snapshot_holds_a_burst_that_has_just_ended() {
	refused 1 'no recording with --keep' profile snapshot
	start --keep 1h
	assert_eq "$(files)" ''
	"$WORKLOADS/brief" 0.3 >truth
	profile snapshot -o burst.out
	status_shows '^default: recording'
	profile stop

	sprofalyze export -t folded burst.out >stacks
	assert_share '^brief;_start;.*;main;brief' ';main;brief' 80
	sprofalyze export -t folded | stacks_of_brief >whole
	assert_eq "$(stacks_of_brief <stacks)" "$(<whole)"
	assert_balanced
}

age() {
	profile status --name default | sed -nE 's/.*in all ([0-9]+)\..*/\1/p'
}

# churn SECONDS: starts processes until the recording is so much older.
churn() {
	local end=$(($(age) + $1))

	while (($(age) <= end)); do
		"$WORKLOADS/brief" 0.05 >/dev/null
	done
}

# In KiB: the recorder's own memory, and that of the files in it.
memory() {
	awk '/^RssAnon/ { print $2 }' "/proc/$1/status"
	# A descriptor can be closed under it.
	{ find "/proc/$1/fd" -lname '/memfd:profile-kept*' -exec stat -Lc %s {} + 2>/dev/null || :; } |
		awk '{ print $1 / 1024 }'
}

sum() {
	awk '{ sum += $1 } END { print int(sum) }'
}

test_ten_windows_later_the_past_has_gone_and_memory_and_disk_are_flat() {
	local rotator before after

	script hook 'echo no route >&2; exit 7'
	echo mine >web-older
	start --keep 1s -f 200
	undo stop_quietly web
	profile start --name web -o web -f 200 --rotate 1s --max-files 3 --on-rotate ./hook
	rotator=$(profile status --name web | sed -n 's/.*, process //p')
	run profile snapshot --name web
	assert_match "$status $err" '^1 .*without --keep'
	"$WORKLOADS/brief-decoy" 0.2 >/dev/null
	memory "$recorder" | sum >/dev/null
	churn 1
	before=("$(memory "$recorder" | sum)" "$(memory "$rotator" | sum)")
	churn 10
	after=("$(memory "$recorder" | sum)" "$(memory "$rotator" | sum)")
	note "KiB with --keep: ${before[0]}, then ${after[0]}; with --rotate: ${before[1]}, then ${after[1]}"
	# A program that is new to a recorder can cost it some MiB of copied stacks.
	assert_between "${after[0]}" 0 $((before[0] + 16384))
	assert_between "${after[1]}" 0 $((before[1] + 16384))
	# Its own, and pieces of half a second: two, the current one and one that goes.
	assert_between "$(memory "$recorder" | wc -l)" 1 5
	profile snapshot -o late.out

	await status_shows ': ([4-9]|[0-9]{2,}) files written'
	run profile stop --name web
	assert_match "$err" 'warning: --on-rotate failed for web-.*status 7: no route'
	assert_eq "$(find . -name 'web-2*' | wc -l)" 3
	assert_eq "$(<web-older)" mine

	sprofalyze export -t folded late.out >stacks
	assert_eq "$(samples '^brief-decoy;')" 0
	(($(samples .)))
	assert_eq "$(info '.recordings[0].duration >= 1' late.out)" true
}

run_tests
