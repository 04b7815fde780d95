#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The programs of "make portable", in a root that has nothing else but the profiled
# program. PORTABLE_ROOT names a system to use in its place.

# shellcheck disable=SC2034
SHARED_MACHINE=1
# shellcheck source=selftests/profile/lib.sh
. "$(dirname "$(realpath "$0")")/../profile/lib.sh"

BUILT=$(dirname "$(command -v profile)")/..

unpack() {
	[[ $BUILT != */asan/* ]] || skip "the sanitizers cannot be linked statically"
	mkdir -p root/{proc,work}
	tar -C root/work --strip-components=1 -xf \
		"$BUILT/portable/sprof-$(profile --version | sed 's/.* //')-$(uname -m).tar.gz"
	cp "$WORKLOADS/brief-static" root/work
	chmod 777 root/work
}

# inside USER COMMAND...: with /proc, as every container has, and ./root/work as /work.
# shellcheck disable=SC2016
inside() {
	unshare -m sh -ec 'mkdir -p "$0/work"
		mount --bind root/work "$0/work"
		mount -t proc proc "$0/proc"
		user=$1; shift
		exec env -i SPROF_BACKEND=perf "$(command -v unshare)" -R "$0" -w /work \
			-S "$user" -G "$user" "$@"' "${PORTABLE_ROOT:-root}" "$@"
}

assert_records_and_reports() {
	inside "$1" ./profile record -- ./brief-static 0.4 >truth
	inside "$1" ./sprofalyze export -t folded >stacks
	assert_seconds '^brief-static;_start;.*;main;brief' brief
	assert_match "$(inside "$1" ./sprofalyze lines)" 'brief\.c:[0-9]+'
}

test_root_records_and_reports() {
	unpack
	assert_records_and_reports 0
}

test_a_user_records_and_reports() {
	need_perf_events setpriv --reuid 4242
	unpack
	assert_records_and_reports 4242 2>said
	assert_lacks "$(<said)" GLib
	inside 4242 ./sprofalyze archive -o all.tar.gz
	assert_match "$(tar -tf root/work/all.tar.gz)" '/binaries/'
}

test_what_is_missing_is_named() {
	unpack
	assert_match "$(inside 0 ./sprofalyze --version)" '^Portable: no debuginfod'
	refused 1 'cannot make a directory for controlling.*mount a tmpfs' \
		inside 0 ./profile start -p 1
	refused 125 'libcprof, which the portable' inside 0 ./profile record --calls ./brief-static
	refused 125 '/proc is missing' chroot root /work/profile record -- /work/brief-static
}

# The machine's modules for other sources of users are built for another glibc.
test_users_come_from_the_files_whatever_nsswitch_says() {
	unpack
	mkdir root/etc
	echo 'passwd: compat systemd' >root/etc/nsswitch.conf
	echo 'tester:x:4242:4343::/:' >root/etc/passwd
	inside 0 ./profile record --user tester -- ./brief-static
	refused 125 "no user 'absent'" inside 0 ./profile record --user absent -- ./brief-static
}

run_tests
