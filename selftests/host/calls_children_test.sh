#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record --calls counts each descendant, or names it. "hooked tree N" calls twice()
# N times, so a sum of powers of ten shows which were counted.
# shellcheck disable=SC2016

. "$(dirname "$(realpath "$0")")/calls/common.sh"

FUNCTIONS=(exec{ve,v,vp,vpe,l,lp,le,veat} fexecve posix_spawn{,p})
AS_OTHER='setpriv --reuid 4242 --regid 4242 --clear-groups'

# script TEXT: records a shell that first counts one call, and then runs TEXT.
script() {
	[[ -e hooked ]] || cp "$HOOKED" .
	run record sh -ec "./hooked tree 1; $1"
	assert_eq "$status" 0
}

assert_counted() {
	assert_eq "$(figure_of twice calls)" "$1"
	assert_lacks "$err" 'not counted|ld\.so'
	assert_eq "$(sprofalyze info --json profile.call.out |
		     jq '.recordings[0].description.uncounted')" null
}

# assert_named REGEX: in the terminal, and in the file.
assert_named() {
	assert_match "$err" "warning: .*$1"
	assert_match "$(cprofalyze --json | jq -r '.warnings[]')" "$1"
	assert_eq "$(sprofalyze info --json profile.call.out |
		     jq '.recordings[0].description.uncounted')" true
}

build() {
	cc -O2 -D_GNU_SOURCE -finstrument-functions -o "$1" \
		"$TEST_DIR/../workloads/hooked.c" "${@:2}" 2>/dev/null
}

loader() {
	ldd "$HOOKED" | grep -o '/.*/ld-linux[^ ]*'
}

# Where another user can read it.
install_here() {
	((EUID == 0)) || skip "a second user needs root"
	mkdir bin lib
	cp "$(command -v profile)" bin
	cp "$LIB/libcprof.so.1" lib
	PATH=$PWD/bin:$PATH
}

need_namespaces() {
	unshare -rmpf true || skip "needs a user namespace"
}

test_a_child_with_a_cleared_environment_is_counted() {
	script 'env -i ./hooked tree 10; env -u LD_PRELOAD ./hooked tree 100
		env -u CPROF_DIR ./hooked tree 1000; LD_PRELOAD=libm.so.6 ./hooked tree 10000
		env -i sh -c "./hooked tree 100000; env -i ./hooked tree 1000000"'
	assert_counted 1111111
}

test_every_way_to_execute_is_followed() {
	script "for way in ${FUNCTIONS[*]}; do ${WORKLOADS@Q}/launcher \$way ./hooked tree 10; done"
	assert_counted $((1 + 10 * ${#FUNCTIONS[@]}))
}

test_a_child_sees_the_environment_that_it_was_given() {
	local text="env -i env; env -i A=1 LD_PRELOAD=libm.so.6 B=2 env; env -i bash -c env
		for way in ${FUNCTIONS[*]}; do ${WORKLOADS@Q}/launcher \$way /usr/bin/env -u X; done"

	script "$text"
	assert_eq "$out" "$(sh -ec "$text")"
	assert_counted 1
}

test_a_cleared_environment_keeps_the_limits() {
	cp "$HOOKED" .
	CPROF_DEPTH=3000 run record env -i ./hooked deep 2000
	assert_eq "$status" 0
	assert_lacks "$err" overflow
}

test_scripts_and_failed_searches_cause_no_warning() {
	printf '#! /bin/sh -e\n./hooked tree 10\n' >marked
	echo './hooked tree 100' >bare
	chmod +x marked bare
	script "env -i ./marked; env ./bare; env nosuch || env -i PATH=/none:. hooked tree 1000
		$(loader) ./hooked tree 10000"
	assert_counted 11111
}

test_a_copy_of_the_library_in_the_program_is_counted() {
	build archive "$LIB/libcprof.a"
	build fixed -no-pie "$LIB/libcprof.a"
	build static -static "$LIB/libcprof.a"
	script 'env -i ./archive tree 10; env -i ./fixed tree 100; ./static tree 1000'
	assert_counted 1111
}

test_a_static_child_is_named() {
	build static -static
	script './static tree 10 & echo $! >pid; wait; ./static tree 10; ./static tree 10'
	assert_named "process $(<pid) \(static\), and of 2 more like it, are not counted: it is static"
	run record ./static execs ./hooked tree 1
	assert_named 'process [1-9][0-9]* \(static\) are not counted'
}

test_more_children_than_can_be_named_are_counted() {
	build static -static
	script 'for i in $(seq 600); do ./static tree 1; done'
	assert_named '\(static\), and of 510 more'
	assert_named 'only 511 can be listed: 89$'
}

test_a_shell_that_cannot_be_followed_is_named() {
	for way in system popen; do
		script "${WORKLOADS@Q}/launcher $way ./hooked tree 10"
		assert_named '\(launcher\) are not counted: .*system\(\) or popen\(\)'
	done
}

test_a_program_with_another_loader_is_spared_the_library() {
	cp "$(loader)" ld-other.so
	echo 'int main() { puts(getenv("LD_PRELOAD") ?: "spared"); }' |
		cc -include stdio.h -include stdlib.h -xc - -o other \
			-Wl,--dynamic-linker="$PWD/ld-other.so"
	script ./other
	assert_named '\(other\) are not counted: .*another C library'
	assert_eq "$out" spared
	run record ./other
	assert_eq "$out" spared
	assert_match "$err" '\(other\) are not counted: .*another C library'
}

test_a_program_with_address_sanitizer_runs() {
	build sanitized -fsanitize=address
	ASAN_OPTIONS='' script './sanitized tree 10'
	assert_counted 11
}

test_children_that_outlive_the_command_are_named() {
	mkfifo to from
	exec 8<>to 7<>from
	script './hooked stages <to >from 8>&- & echo $! >hooked.pid; read line <from
		sh -c "echo; read line; ./hooked tree 10" <to >from 8>&- & echo $! >sh.pid
		read line <from'
	assert_named "process $(<hooked.pid) \(hooked\) was still running"
	assert_named "process $(<sh.pid) \(sh\) was still running"
	assert_eq "$(figure_of twice calls)" 2
	kill "$(<hooked.pid)" "$(<sh.pid)"
}

test_an_orphan_that_ends_before_the_command_is_counted() {
	script '(./hooked tree 10 &) | cat'
	assert_eq "$(figure_of twice calls)" 11
}

test_a_killed_child_is_counted_and_named() {
	mkfifo to from
	exec 8<>to 7<>from
	script './hooked stages <to >from & read line <from; echo $! >pid; kill -9 $!; wait'
	assert_counted 2
	assert_match "$err" "ended by a signal.*: $(<pid) \(hooked\)"
}

test_another_users_child_is_counted() {
	install_here
	script "$AS_OTHER ./hooked tree 10; $AS_OTHER env -i ./hooked tree 100"
	assert_counted 111
	assert_eq "$(echo cprof*)" 'cprof*'
}

test_a_stranger_cannot_list_the_shared_memory() {
	install_here
	script "$AS_OTHER ls \$CPROF_DIR/.. || echo refused"
	assert_eq "$out" refused
}

test_a_child_that_cannot_read_the_library_is_named_and_undisturbed() {
	install_here
	chmod 700 lib
	script "$AS_OTHER ./hooked tree 10"
	assert_named '\(hooked\) are not counted: .*cannot read libcprof'
	assert_lacks "$err" 'ld\.so'
}

test_a_privileged_child_is_named() {
	install_here
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "$PWD is on a nosuid mount"
	install -o 4242 -m 4755 "$HOOKED" privileged
	script './privileged tree 10'
	assert_named '\(privileged\) are not counted: it gains privileges'
}

test_children_in_other_namespaces_are_counted() {
	need_namespaces
	script 'unshare -rpf ./hooked tree 10; unshare -rmpf --mount-proc ./hooked tree 100
		unshare --map-user 4242 ./hooked tree 1000'
	assert_counted 1111
}

test_a_child_that_cannot_reach_the_shared_memory_is_named() {
	need_namespaces
	script 'unshare -rm sh -c "mount -t tmpfs none $CPROF_DIR; ./hooked tree 10"'
	assert_named '\(hooked\) are not counted: .*cannot reach the shared memory'
	script 'CPROF_DIR=. ./hooked tree 10'
	assert_named '\(hooked\) are not counted: .*CPROF_DIR of its own'
}

test_a_child_that_gets_no_shared_memory_is_named() {
	[[ -z ${GCOV_ERROR_FILE-} ]] || skip "gcov writes files of its own"
	script 'ulimit -f 1; ./hooked tree 10'
	assert_named '\(hooked\) are not counted: it could get no shared memory'
}

run_tests
