#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Names come from the code that ran, whatever became of its file.

. "$(dirname "$0")/lib.sh"

test_programs_that_live_two_milliseconds_have_names() {
	cp "$WORKLOADS/brief" .
	record -- bash -c "for i in {1..60}; do ./brief; done"
	assert_seconds '^brief;_start;.*;main;brief' brief
	assert_eq "$(samples '^brief;.*\[unknown\]')" 0
}

# held_up COMMAND...: the recorder meets the files only after COMMAND has ended.
held_up() {
	start -p $$
	kill -STOP "$recorder"
	"$@" >truth
	kill -CONT "$recorder"
	stop
}

test_deleted_and_replaced_programs_keep_their_names() {
	cp "$WORKLOADS/brief" deleted
	cp "$WORKLOADS/brief" 'with space'
	cp "$WORKLOADS/brief-decoy" decoy
	held_up sh -c './deleted 0.2; "./with space" 0.2; rm deleted; mv decoy "with space"'
	assert_seconds ';main;brief' brief
	assert_eq "$(samples ';decoy')" 0
}

test_program_overwritten_in_place_never_gets_the_new_names() {
	cp "$WORKLOADS/brief" program
	cp "$WORKLOADS/brief-decoy" other
	held_up sh -c './program 0.3; cat other >program'
	assert_between "$(samples '^program;')" 200 100000
	assert_eq "$(samples ';decoy')" 0
	assert_balanced
}

test_libraries_at_one_address_are_told_apart() {
	record -- "$WORKLOADS/reload" "$WORKLOADS/plugin-a.so" 0.4 "$WORKLOADS/plugin-b.so" 0.8
	assert_seconds ';main;plugin_run .plugin-a.so.;in_a' plugin-a.so
	assert_seconds ';main;plugin_run .plugin-b.so.;in_b' plugin-b.so
}

test_program_in_a_mount_namespace_is_not_its_decoy() {
	mkdir inner
	cp "$WORKLOADS/brief-decoy" inner/program
	held_up unshare -mpf sh -c "mount -t tmpfs tmpfs inner &&
		cp $WORKLOADS/brief inner/program && inner/program 0.3"
	assert_seconds ';main;brief' brief
}

test_program_that_only_its_owner_can_read_has_names() {
	install -o 4242 -m 700 "$WORKLOADS/brief" program
	# Like NFS and FUSE, this refuses root.
	setpriv --bounding-set -dac_override,-dac_read_search \
		profile record --user 4242 -- ./program 0.3 >truth
	fold_stacks
	assert_seconds ';main;brief' brief
}

# Sets $reader to the process that is stuck opening a file that runs as code.
meet_a_stuck_file() {
	start -p $$
	"$WORKLOADS/leased" code 0.3 >leased-truth &
	await test -s leased-truth
	await find_stuck_reader
}

# One look can miss: the kernel keeps waking the waiter, and then wchan reads 0.
reader_is_stuck() {
	grep -qs break_lease "/proc/$reader/wchan"
}

find_stuck_reader() {
	for reader in $(pgrep -P "$recorder"); do
		! reader_is_stuck || return 0
	done
	return 1
}

test_stuck_file_holds_up_no_other_samples() {
	meet_a_stuck_file
	"$WORKLOADS/brief" 0.2
	await sh -c 'sprofalyze export -t folded 2>&1 | grep -q "main;brief"'
	await reader_is_stuck
	kill $!
	stop
	assert_balanced
}

test_samples_outlive_the_process_that_read_their_file() {
	meet_a_stuck_file
	kill -KILL "$reader"
	stop
	mv leased-truth truth
	assert_seconds '^leased;.*;main;[^;]*code' code
	assert_balanced
}

test_odd_thread_names_get_equal_shares_and_no_extra_frames() {
	local name

	record -- "$WORKLOADS/shapes" renamed 0.2
	awk -F';' '/;leaf/ && $2 == "_start" { print $1 }' stacks | sort -u >names
	assert_eq "$(wc -l <names)" 6
	mv stacks all
	while read -r name; do
		grep -F "$name;_start;" all >stacks
		assert_seconds ';main;renamed;leaf' leaf 6
	done <names
}

test_kernel_module_that_came_and_went_has_its_names() {
	[[ ! -e /sys/module/brd ]] || skip "brd is in use"
	modprobe -n brd || skip "this kernel has no brd module"
	held_up sh -c 'modprobe brd rd_nr=1 rd_size=65536 &&
		dd if=/dev/zero of=/dev/ram0 bs=1M count=64 oflag=direct &&
		for i in 1 2 3 4; do dd if=/dev/ram0 of=/dev/null bs=1M iflag=direct; done
		rmmod brd'
	assert_between "$(samples '^dd;.*submit_bio.*;brd_submit_bio_\[k\]')" 10 100000
}

test_bpf_programs_in_one_place_have_their_own_names_and_whole_stacks() {
	local i

	"$WORKLOADS/filters" 0 || { (($? == 77)) && skip "this kernel has no BPF"; }
	held_up "$WORKLOADS/filters" 0.2
	# A sample in a prologue has no callers, and one program has too few to tell their share.
	assert_share '^f.;.*;main;run;[^[]*;entry_[^;]*(;[^;[]+_\[k\])*;bpf_prog_[0-9a-f]+_f._\[k\]' \
		'^f.;.*;bpf_prog_[0-9a-f]+_f' 98
	for i in {1..6}; do
		assert_share "^f$i;.*;bpf_prog_[0-9a-f]+_f${i}_\[k\]" "^f$i;.*;bpf_prog_[0-9a-f]+_f" 100
	done
}

test_code_that_was_moved_to_anonymous_memory_keeps_its_names_and_callers() {
	local program how

	for program in "$WORKLOADS"/mover{,-lld}; do
		for how in whole part; do
			record -- "$program" "$how" 0.15
			assert_seconds '^mover[^;]*;_start;__libc_start_main.*;main;.*qsort.*;compare' compare
		done
	done
}

# The bytes stay in the lower layer, and the times are the upper one's.
test_program_on_an_overlay_keeps_its_names_after_a_metadata_copy_up() {
	mkdir lower upper work merged
	cp "$WORKLOADS/brief" lower
	# This one is too large to be spooled.
	cp "$WORKLOADS/brief" lower/large
	truncate -s 200M lower/large
	mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work,metacopy=on overlay merged
	undo await umount merged
	touch -c -d yesterday merged/brief merged/large
	assert_eq "$(stat -c %b upper/brief)" 0
	record -- sh -c 'merged/brief 0.2; merged/large 0.2'
	assert_seconds '^(brief|large);_start;.*;main;brief' brief
}

run_tests
