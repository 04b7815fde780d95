#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Once a program has ended, sprof holds neither its file nor its mount.

. "$(dirname "$0")/lib.sh"

# assert_free MODE ROUNDS [DEVICE]: under record, and beside a recording of everything.
assert_free() {
	local tenant=("$WORKLOADS/tenant" "$1" "$2" "$WORKLOADS/brief" "${@:3}")

	record -- "${tenant[@]}"
	assert_eq "$(truth failures)" 0
	# A file that is overwritten before it has been read loses its names.
	[[ $1 == overwrite ]] || assert_seconds '^lodger;_start;.*;main;brief' brief
	start
	"${tenant[@]}" >truth
	stop
	assert_eq "$(truth failures)" 0
	[[ $1 == overwrite ]] || assert_seconds '^lodger;_start;.*;main;brief' brief
}

test_unmount_never_fails() {
	assert_free unmount 30
}

test_overwrite_never_fails() {
	assert_free overwrite 100
}

test_unmount_never_fails_at_length() {
	assert_free unmount 200
}

test_overwrite_never_fails_at_length() {
	assert_free overwrite 500
}

# An unmount that left the file system alive would succeed, and not have flushed it.
test_device_is_free_after_the_unmount() {
	[[ ! -e /sys/module/brd ]] || skip "brd is in use"
	modprobe brd rd_nr=1 rd_size=4096 || skip "this kernel has no brd module"
	undo await rmmod brd
	mke2fs -qt ext4 /dev/ram0
	assert_free unmount 20 /dev/ram0
}

test_recorder_that_is_held_up_holds_no_mount() {
	small_disk
	cp "$WORKLOADS/brief" disk/lodger
	start -p $$
	kill -STOP "$recorder"
	disk/lodger 0.2 >truth
	umount disk
	kill -CONT "$recorder"
	stop
	assert_seconds '^lodger;_start;.*;main;brief' brief
	assert_match "$(sprofalyze info --json)" "\"$PWD/disk/lodger\""
}

test_folder_where_it_was_started_can_be_unmounted() {
	small_disk
	cp "$WORKLOADS/brief" disk
	undo stop_quietly default
	SPROF_CACHE_PATH=$PWD/cache env -C disk profile start -p $$ -o "$PWD/profile.stat.out"
	disk/brief 0.1 >truth
	await eval 'sprofalyze export -t folded 2>&1 | grep "main;brief"'
	umount disk
	stop
	assert_seconds ';main;brief' brief
}

run_tests
