#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Neither the recorder nor the machine's users can hold the other up.

. "$(dirname "$0")/lib.sh"

# The module copies no file this large, so the recorder meets the file system itself.
UNSPOOLED=200M

# mount_stalled SIZE [DEVICE]: on ./fuse. Its server is $server, and logs to ./served.
mount_stalled() {
	grep -qw fuse /proc/filesystems || modprobe fuse || skip "this kernel has no FUSE"
	mkdir fuse
	cp "$WORKLOADS/plugin-a.so" content
	truncate -s "$1" content
	"$WORKLOADS/stalled" fuse content "${@:2}" >served &
	server=$!
	undo umount -lq fuse
	await grep -q ready served
}

shows() {
	sprofalyze export -t folded 2>&1 | grep "$1" >/dev/null
}

test_mount_that_never_answers_holds_up_no_other_names() {
	local i files=()

	mount_stalled "$UNSPOOLED"
	for i in {1..40}; do
		files+=("fuse/$i" 0.02)
	done
	start -p $$
	"$WORKLOADS/reload" "${files[@]}" >/dev/null
	await grep -q stalled served
	"$WORKLOADS/brief" 0.2
	await shows 'main;brief'
	kill "$server"
	stop
	assert_balanced
}

test_copy_that_gets_stuck_holds_up_neither_its_program_nor_other_names() {
	mount_stalled 16M
	start -p $$
	"$WORKLOADS/reload" fuse/999 0.2 >/dev/null
	await grep -q stalled served
	"$WORKLOADS/brief" 0.2
	await shows 'main;brief'
	kill "$server"
	stop
	assert_match "$(sprofalyze info)" 'could not be read in time'
	assert_balanced
}

test_recording_ends_though_closing_a_file_blocks() {
	[[ ! -e /sys/module/brd ]] || skip "brd is in use"
	modprobe brd rd_nr=1 rd_size=1024 || skip "this kernel has no brd module"
	undo await rmmod brd
	mount_stalled "$UNSPOOLED" /dev/ram0
	SPROF_CACHE_PATH='' start -p $$
	# So that the recorder's descriptor is the last of a detached file system.
	kill -STOP "$recorder"
	"$WORKLOADS/reload" fuse/0 0.2
	umount -lc fuse
	kill -CONT "$recorder"
	await grep -q stalled served
	stop
	assert_match "$(<stacks)" ';plugin_run;in_a'
}

test_running_recording_prevents_no_rebuild_and_no_unmount() {
	mkdir disk
	mount -t tmpfs tmpfs disk
	undo umount -q disk
	cp "$WORKLOADS/brief" watched
	cp "$WORKLOADS/jit" disk
	start -p $$
	./watched 0.1
	(cd disk && ./jit load 0 generated a 0)
	await shows 'main;brief'
	cat "$WORKLOADS/brief-decoy" >watched
	await umount disk

	# Nor can a user get at it, with or without the program's own check.
	setpriv --reuid 4242 --regid 4242 --clear-groups sh -c "! test -r profile.stat.out &&
		! test -e /run/sprof/default.sock && ! ls /proc/$recorder/fd && ! kill $recorder"
	chmod 711 /run/sprof
	run profile stop
	chmod 700 /run/sprof
	assert_match "$err" 'open to users other than root'
	status_shows 'default: recording'
}

run_tests
