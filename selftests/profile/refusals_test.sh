#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each way to fail has its own message, names a remedy, and touches nothing.

. "$(dirname "$0")/lib.sh"

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

test_no_module() {
	! modprobe -nq sprof || skip "an installed module would be loaded"
	rmmod sprof || skip "the module is in use"
	undo insmod "$SPROF_KO"
	refused 1 'not loaded.*insmod' profile start --backend module
	refused 125 'not loaded.*insmod' profile record --backend module -- touch ran
}

test_no_privilege() {
	chmod 777 .
	refused 1 'needs root.*sudo' as_nobody profile start --backend module
	refused 125 'needs root.*sudo' as_nobody profile record --backend module -- touch ran
	# Each user has recordings of their own, and sees no others.
	refused 1 'nothing to stop.*sudo' as_nobody profile stop
	assert_match "$(as_nobody profile status)" '^No recording.*sudo'
	refused 1 'needs CAP_SYS_ADMIN' setpriv --bounding-set -sys_admin profile start --backend module
}

test_bad_size() {
	echo older >profile.stat.out
	refused 2 "'12Q' is not a size.*64M" profile start -m 12Q
	refused 2 'above zero' profile start -m 0
	refused 2 '1.0 KiB is out of range.*-m from' profile start -m 1K
	refused 2 'out of range.*-m from' profile start -m 100T
	refused 1 'no room for samples' profile start --max-size 10B
}

run_tests
