#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Python as it is deployed: hung, embedded, in a container, at work, and hostile.

. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/lib/python.sh
. "$TEST_DIR/../lib/python.sh"

BUSY='def busy():
    for i in range(600000): i *= i
busy()'

# assert_stuck_stacks FILE: each thread's longest wait has the stack that ./truth gives.
assert_stuck_stacks() {
	sprofalyze export -t jsonl --wall "$1" | jq -rs 'map(select(.stack and .tid != .pid)) |
		group_by(.tid)[] | max_by(.weight) | "\(.tid) " + (.stack |
		map(select(.file // "" | endswith(".py")) |
		    "\(.function | sub(" [(].*"; "")) \(.file):\(.line)") | join(";"))' | sort >ours
	diff <(cut -d' ' -f1,3- truth | sort) ours
}

check_hang() {
	start_stuck
	start --keep 1m -p "$stuck"
	profile snapshot -o snapshot.out
	profile stop
	kill "$stuck"
	assert_stuck_stacks snapshot.out
	assert_stuck_stacks profile.stat.out
}

test_hung_process_has_the_stacks_that_its_interpreter_gives() {
	with_each_python check_hang
}

test_deadlock_is_told_from_a_queue_and_a_join_in_the_first_snapshot_of_a_system() {
	local python=$DEBIAN_PYTHON

	start_stuck
	start --keep 1m -f 99
	sleep 2
	profile snapshot -o snapshot.out
	sprofalyze export -t folded --wall --pid "$stuck" snapshot.out >stacks
	assert_share ';deadlock;.*wait:lock' ';deadlock' 100
	assert_share ';consume;Queue.get;.*wait:condition' ';consume' 100
	assert_share ';recurse;Thread.join;.*wait:join' ';recurse' 100
	assert_match "$(sprofalyze activity --width 200 --pid "$stuck" snapshot.out)" \
		"stuck.py:$(grep -n second.acquire "$SCRIPTS/stuck.py" | cut -d: -f1) .*deadlock"
}

test_program_that_embeds_a_shared_libpython_keeps_its_own_frames() {
	local libraries=(/usr/lib/*/libpython3.*.so.1.0)

	record -- "$WORKLOADS/embedder" "${libraries[0]}" "$BUSY"
	assert_share '^embedder;_start;[^;]+;[^;]+;main;run_plugin;<module>[^;]*;busy' ';busy' 100
}

test_interpreter_in_a_container_that_has_gone() {
	mkdir root
	# shellcheck disable=SC2016
	record -- unshare -mpf sh -c 'mount -t tmpfs tmpfs root && cp -L "$0" root/app &&
		PYTHONHOME=/usr root/app -S -c "$1"; true' "$DEBIAN_PYTHON" "$BUSY"
	assert_share '^app;_start;.*;<module>[^;]*;busy' ';busy' 100
}

# assert_whole NAME FUNCTION COMMAND...: of the samples in the interpreter's loop, 99% have
# both their stacks whole and named. FUNCTION is one that it must have spent time in.
assert_whole() {
	local all good

	profile record -- "$DEBIAN_PYTHON" "${@:3}" >/dev/null
	read -r all good < <(sprofalyze export -t jsonl --native --no-inline | awk '
		/_PyEval_EvalFrameDefault/ { all++; good += /"stack_end":"whole"/ &&
			/"object":"([^"]*\.py|<[^"]*>)"/ && !/"function":"\[([^"]*\.py|<[^"]*>|python)\]"/ }
		END { print all, good }')
	note "$1: $(calc "100 * $good / $all")% of $all"
	((all >= 500 && 100 * good >= 99 * all)) || fail "$(sprofalyze info)"
	fold_stacks
	assert_between "$(samples "$2")" 10 1000000
}

test_pydoc_is_whole() {
	assert_whole pydoc ';TextDoc.docmodule' -m pydoc os argparse
}

test_numpy_is_whole() {
	assert_whole NumPy ';crunch;.*;svd;.*;dgesdd_' "$SCRIPTS/jobs.py" numpy
}

test_threaded_server_is_whole() {
	ip link set lo up
	assert_whole server 'process_request_thread;.*do_GET' "$SCRIPTS/jobs.py" server
}

test_multiprocessing_is_whole() {
	assert_whole fork ';Popen._launch;.*;in_worker' "$SCRIPTS/jobs.py" fork
	assert_whole spawn ';spawn_main;.*;in_worker' "$SCRIPTS/jobs.py" spawn
}

check_vandal() {
	record -f 1999 -- "$python" -S "$SCRIPTS/vandal.py" 500
	assert_eq "$(<truth)" survived
	assert_between "$(samples ';doomed_outer[^;]*;doomed_inner[^;]*;.*pthread_spin_lock')" 20 1000000
	assert_between "$(info .truncated_by_reason.python)" 20 1000000
	assert_balanced
	sprofalyze lines >listed 2>warnings
	assert_match "$(<warnings)" "samples in Python code have native frames only"
	sprofalyze html -o page.html
	iconv -f utf-8 -t utf-8 listed stacks page.html >/dev/null
}

test_program_that_corrupts_its_frames_code_and_threads_is_sampled_harmlessly() {
	with_each_python check_vandal
}

test_unknown_version_gets_native_frames_and_one_message() {
	"$DEBIAN_PYTHON" -S - "$(nm -D "$DEBIAN_PYTHON" | awk '$3 == "Py_Version" { print $1 }')" \
		"$(readelf -lW "$DEBIAN_PYTHON" | awk '$1 == "LOAD" && !n++ { print $3 }')" <<-'EOF'
		import sys
		image = bytearray(open(sys.executable, "rb").read())
		image[int(sys.argv[1], 16) - int(sys.argv[2], 16) + 2] = 99
		open("python3.99", "wb").write(image)
	EOF
	chmod +x python3.99
	PYTHONHOME=/usr run profile record -- ./python3.99 -S -c "$BUSY"
	assert_eq "$status $(grep -c 'python3.99 has native frames only.*it is 3.99' <<<"$err")" '0 1'
	fold_stacks
	assert_share _PyEval_EvalFrameDefault '^python3.99;' 30
	assert_eq "$(samples ';busy')" 0
}

run_tests
