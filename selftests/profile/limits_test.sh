#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# When memory is short, or the power goes.

. "$(dirname "$0")/lib.sh"

# capped COMMAND...: with too little address space for any large buffer.
capped() {
	(ulimit -v $((64 << 10)) && exec "$@")
}

# Sets $group, a new cgroup.
need_memory_cgroup() {
	local root

	root=$(mktemp -d)
	undo rmdir "$root"
	mount -t cgroup2 none "$root"
	undo umount "$root"
	echo +memory >"$root/cgroup.subtree_control" ||
		skip "needs the memory controller of cgroup version 2"
	group=$root/sprof-test-$$
	mkdir "$group"
	undo rmdir "$group"
}

in_group() {
	(echo "$BASHPID" >"$group/cgroup.procs" && exec "$@")
}

test_past_a_limit_the_refusal_needs_no_memory() {
	local long

	printf -v long %0300d 0
	refused 2 'out of range.*-m from' capped profile start -m 100T
	refused 2 '25001 Hz is out of range.* to 25000' capped profile start -f 25001
	refused 2 '16385 is out of range.* to 16384' capped profile start --depth 16385
	refused 2 'no CPU.* 8191' capped profile start -C 0-4000000000
	refused 1 'name too long.*-o' capped profile start -m 1 -o "$long"
}

test_buffer_that_would_fill_the_cgroup_is_refused_and_nothing_is_killed() {
	need_memory_cgroup
	echo 128M >"$group/memory.max"
	refused 1 "cgroup's limit.*smaller -m" in_group profile start -m 120M
	assert_between "$(<"$group/memory.peak")" 1 $((64 << 20))
	in_group profile record -m 8M --depth 16384 -- "$WORKLOADS/brief" 0.2
	assert_between "$(info .samples)" 1 1000000
	assert_match "$(<"$group/memory.events")" '^oom 0$'
}

test_default_buffer_fits_a_small_cgroup() {
	need_memory_cgroup
	echo 100M >"$group/memory.max"
	in_group profile record -- "$WORKLOADS/brief" 0.2 >truth
	fold_stacks
	assert_seconds ';main;brief' brief
	assert_match "$(<"$group/memory.events")" '^oom 0$'
}

# on_the_disk SAMPLES: whether the image, behind the kernel's caches, has so many.
on_the_disk() {
	rm -f found
	debugfs -c -R 'dump /out found' image
	[[ -s found ]] && (($(info .samples found) >= $1))
}

# With no journal and no periodic writeback, only the recorder writes to the disk.
test_samples_and_name_reach_the_disk_while_recording() {
	local knob=/proc/sys/vm/dirty_writeback_centisecs kept

	modprobe loop || [[ -e /dev/loop-control ]] || skip "needs loop devices"
	mkdir disk
	mkfs.ext4 -q -O ^has_journal image 16M
	mount -o loop image disk
	undo umount disk
	undo sh -c "echo $(<"$knob") >$knob"
	echo 0 >"$knob"

	"$WORKLOADS/brief" 300 &
	start -p $! -f 100 -m 2 -o disk/out
	await status_shows ' ([1-9][0-9]+) samples kept'
	kept=${BASH_REMATCH[1]}
	await on_the_disk "$kept"
}

run_tests
