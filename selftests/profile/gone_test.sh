#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Code that is gone by the time of the report. One recording serves all.

# shellcheck source=selftests/profile/shared.sh
. "$(dirname "$0")/shared.sh"

export SPROF_CACHE_PATH=$shared/cache
GONE=(deleted replaced in-tmpfs in-overlay private run-only)

as_user() {
	quickly setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}"
}

# Each is PID 1 in its namespace, and first notes the PID that the recorder sees.
run_in_containers() {
	# shellcheck disable=SC2016
	local note='read -r pid _ </proc/self/stat && echo $pid >>pids'

	mkdir inner lower upper
	cp "$WORKLOADS/brief-decoy" inner/in-tmpfs
	cp "$WORKLOADS/brief-decoy" inner/in-overlay
	cp "$WORKLOADS/ln-no-id" lower/in-overlay
	unshare -mpf sh -ec "$note; mount -t tmpfs tmpfs inner
		cp $WORKLOADS/ln-lto inner/in-tmpfs; exec inner/in-tmpfs"
	unshare -mpf sh -ec "$note; mount -t overlay -o lowerdir=lower:upper overlay inner
		exec inner/in-overlay"
	rm -r lower
}

# busy NAME: computes in the module, as a process so called.
busy() (
	echo -n "$1" >/proc/self/comm
	echo 100 >/sys/module/sprof_busy/parameters/task
)

recorder_has_read() {
	sprofalyze export -t folded 2>&1 | grep "^$1;.*;outer" >/dev/null
}

record_all() {
	cp "$WORKLOADS/ln-wide" deleted
	cp "$WORKLOADS/ln-bfd-pie" replaced
	cp "$WORKLOADS/brief-decoy" decoy
	install -o 4242 -m 700 "$WORKLOADS/ln-bfd-fixed" private
	install -m 711 "$WORKLOADS/ln-bfd-static" run-only
	insmod "$KMODS/sprof_busy.ko"
	undo rmmod sprof_busy
	start -p $$
	./deleted
	./replaced
	setpriv --reuid 4242 --regid 4242 --clear-groups sh -c './private; ./run-only'
	run_in_containers
	busy unloaded
	rmmod sprof_busy
	insmod "$KMODS/sprof_busy.ko"
	busy loaded
	# These go only once they have been seen in their places.
	await recorder_has_read replaced
	rm deleted private run-only
	mv decoy replaced
	stop
}

# with_lines COMMAND...: the programs for which that user gets linked.c's lines.
with_lines() {
	"$@" ./sprofalyze export -t folded --inline |
		grep ';inner_\[i\]' | cut -d';' -f1 | sort -u | xargs
}

test_programs_that_are_gone_have_their_own_names() {
	use_recording
	for name in "${GONE[@]}"; do
		assert_match "$(<stacks)" "^$name;_start;.*;main;run;outer[ ;]"
	done
	assert_eq "$(samples decoy)" 0
	# The runner compares these with what the host reports, which has no binaries.
	[[ -z ${CARRIED-} ]] || { cp profile.stat.out "$CARRIED/gone.out"; cp stacks "$CARRIED/gone.folded"; }
}

test_kept_copies_give_lines_only_to_who_could_read_the_file() {
	grep -qw posix_acl_create /proc/kallsyms || skip "this kernel has no ACLs"
	use_recording
	# Other users may not reach the build folder.
	cp "$(command -v sprofalyze)" .
	chmod a+r profile.stat.out
	assert_eq "$(with_lines quickly)" "$(printf '%s\n' "${GONE[@]}" | sort | xargs)"
	assert_eq "$(with_lines as_user 4242)" private
	run as_user 4343 ./sprofalyze lines --comm private
	assert_match "$out" '^No lines: 100'
	assert_match "$err" "private is gone, and the copy that was kept is another user's; use sudo"
	assert_eq "$(find cache ! -type l \( ! -user root -o -perm /022 \))" ""
	# Nothing that is still in its place was copied.
	assert_eq "$(find cache/binaries -type f | wc -l)" ${#GONE[@]}
}

test_kept_copy_gives_instructions() {
	use_recording
	assert_match "$(quickly sprofalyze annotate -a outer --comm in-tmpfs)" ' nop'
}

test_first_processes_of_two_namespaces_have_the_recorders_pids() {
	use_recording
	assert_eq "$(sprofalyze --json --comm 'in-*' | jq -r '.processes[].pids[]' | sort)" "$(sort pids)"
}

test_modules_that_came_or_went_have_their_names() {
	use_recording
	assert_match "$(<stacks)" '^unloaded;.*;sprof_busy_spin_\[k\]'
	assert_match "$(<stacks)" '^loaded;.*;sprof_busy_spin_\[k\]'
}

run_tests
