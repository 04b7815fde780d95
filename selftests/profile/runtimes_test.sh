#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --jit, with the real node and Java.

. "$(dirname "$0")/lib.sh"

unset NODE_OPTIONS JAVA_TOOL_OPTIONS

# With an argument, it runs for ever. V8 inlines hotHash.
write_script() {
	command -v node >/dev/null || skip "node is not installed"
	cat >hot.js <<-'EOF'
		function hotHash(h) {
		  for (let i = 0; i < 10000; i++)
		    h = (h * 31 + i) % 1000003 % 99991 % 9973;
		  return h;
		}
		function main() {
		  for (let h = 0, left = 600; process.argv[2] || left--;)
		    for (let i = 0; i < 10; i++) h = hotHash(h);
		}
		console.log(process.pid);
		main();
	EOF
}

# It runs until the file "done" appears.
compile_class() {
	command -v javac >/dev/null || skip "Java is not installed"
	cat >Hot.java <<-'EOF'
		public class Hot {
		  static long serve(long h) {
		    for (int i = 0; i < 5000000; i++) h = (h * 31 + i) % 1000003;
		    return h;
		  }
		  public static void main(String[] args) {
		    System.out.println("ready");
		    for (long h = 0; h >= 0 && !new java.io.File("done").exists();) h = serve(h);
		  }
		}
	EOF
	javac -J-XX:TieredStopAtLevel=1 Hot.java
}

# run_jvm COMMAND...: its process is $jvm.
run_jvm() {
	rm -f "done" said
	"$@" -XX:+UseSerialGC Hot >said 2>&1 &
	jvm=$!
	await test -s said
}

# A signal that it took amiss would have killed it, or made it print its threads.
end_jvm() {
	touch "done"
	wait "$jvm"
	assert_eq "$(<said)" ready
}

# Of the generated code, since a slow machine's start-up may outweigh all that.
top_function() {
	sprofalyze --json "$@" 2>/dev/null |
		jq -r '.functions | map(select(.object == "[jit]"))[0].function'
}

is_on_top() {
	[[ $(top_function "${@:2}") == "$1" ]]
}

has_samples() {
	(($(sprofalyze export -t folded 2>/dev/null | grep_any -F "$1" |
		awk '{ n += $NF } END { print n + 0 }') >= 200))
}

test_node_has_names_and_lines_and_leaves_no_files() {
	write_script
	mkdir elsewhere
	NODE_OPTIONS=--title=mine record --jit -- sh -c 'cd elsewhere && node ../hot.js'
	assert_eq "$(top_function)" hotHash
	assert_share '^mine;.*;main;hotHash' hotHash 95
	assert_eq "$(sprofalyze lines --json 2>/dev/null |
		jq -c '.lines | map(select(.function == "hotHash")) | max_by(.self_samples) | [.file, .line]')" \
		"[\"$(pwd -P)/hot.js\",3]"
	assert_match "$(sprofalyze annotate hotHash)" '% +3 +h = \(h \* 31'
	assert_eq "$(ls elsewhere)" ""
	test ! -e "/tmp/perf-$(<truth).map"
}

test_node_that_is_killed_has_names() {
	local job

	write_script
	profile record --jit -- node hot.js forever >truth &
	job=$!
	await has_samples hotHash
	kill -KILL "$(<truth)"
	wait "$job" || true
	assert_eq "$(top_function)" hotHash
	assert_lacks "$(ls)" 'jit-|isolate-'
}

test_files_that_the_user_asked_node_for_stay() {
	write_script
	record --jit -- sh -c 'node --perf-pr""of -p process.pid'
	rm "jit-$(<truth).dump" "/tmp/perf-$(<truth).map"
}

test_node_that_refuses_the_options_still_runs() {
	# shellcheck disable=SC2016
	printf '#!/bin/sh\n[ -z "$NODE_OPTIONS" ] || exit 9\necho ran\n' >node
	chmod +x node
	run profile record --jit -- ./node
	assert_eq "$status $out" '0 ran'
	assert_match "$err" "'./node' refuses the options"
}

test_the_command_that_a_report_gives_names_the_code() {
	local advice

	write_script
	mv hot.js "it's hot.js"
	record -- node "it's hot.js"
	advice=$(sprofalyze | grep -A1 '^JIT:')
	assert_match "$advice" 'unnamed code that node generated'
	eval "${advice#*$'\n'}"
	assert_eq "$(top_function)" hotHash
	assert_lacks "$(sprofalyze)" '^JIT:'
}

test_java_has_names_and_whole_stacks() {
	local job

	compile_class
	JAVA_TOOL_OPTIONS=-Dmine=1 profile record --jit -- java Hot >said 2>errors &
	job=$!
	await has_samples Hot.serve
	jvm=$(pgrep -x -P "$job" java)
	touch "done"
	wait "$job"
	fold_stacks
	assert_eq "$(top_function)" Hot.serve
	assert_share 'JavaMain.*;Hot.serve' Hot.serve 90
	assert_eq "$(<said)" ready
	assert_match "$(<errors)" '^Picked up .* -Dmine=1$'
	assert_lacks "$(<errors)" JIT
	test ! -e "/tmp/perf-$jvm.map"
}

test_running_jvm_has_names_in_every_kind_of_file() {
	compile_class
	run_jvm java
	start -p "$jvm"
	await has_samples '[anon]'
	stop
	assert_match "$(sprofalyze)" "that Java generated.* profile start --jit -p $jvm"
	test ! -e "/tmp/.java_pid$jvm"

	start --jit -p "$jvm" --keep 10s -o kept
	await snapshot_has_names
	profile stop
	start --jit -p "$jvm" --rotate 1s -o part
	await finished_part_has_names
	profile stop
	assert_eq "$(top_function -i kept)" Hot.serve
	test ! -e "/tmp/perf-$jvm.map" -a ! -e "/tmp/.attach_pid$jvm"
	end_jvm
}

snapshot_has_names() {
	profile snapshot -o snapshot >/dev/null && is_on_top Hot.serve -i snapshot
}

finished_part_has_names() {
	local parts=(part-*)

	((${#parts[@]} > 2)) && is_on_top Hot.serve -i "${parts[-3]}"
}

# shellcheck disable=SC2016
test_jvm_of_another_user_in_a_container_is_asked_as_that_user() {
	local status

	compile_class
	chmod -R a+rX .
	run_jvm unshare -mpf --kill-child --mount-proc sh -c \
		'mount -t tmpfs tmpfs /tmp && cp Hot.class /tmp && exec "$@"' - \
		setpriv --reuid 65534 --regid 4243 --clear-groups --pdeathsig KILL java -cp /tmp
	start --jit -p "$jvm"
	await has_samples Hot.serve
	status=$(<"/proc/$(pgrep -P "$recorder" profile-attach)/status")
	assert_match "$status" '^Uid:.65534.65534.65534'
	assert_match "$status" '^Gid:.4243.4243.4243'
	assert_match "$status" '^CapPrm:.0*$'
	assert_match "$status" '^Seccomp:.2$'
	stop
	end_jvm
}

# asked OPTION NAME: records such a JVM until NAME has samples, and leaves the warnings in $err.
asked() {
	run_jvm java "$1"
	start --jit -p "$jvm"
	await has_samples "$2"
	profile stop
	end_jvm
	run sprofalyze
}

test_jvms_that_a_signal_would_disturb_get_none() {
	compile_class
	asked -Xrs Hot.serve
	asked -XX:+DisableAttachMechanism '[anon]'
	assert_match "$err" 'it refuses requests'
	asked -XX:-UsePerfData '[anon]'
	assert_match "$err" 'it has no hsperfdata'
}

# SIGQUIT would kill it. A shell makes its background jobs ignore that signal.
test_program_that_only_maps_the_jvm_gets_no_signal() {
	local library job

	command -v java >/dev/null || skip "Java is not installed"
	library=$(dirname "$(realpath "$(command -v java)")")/../lib/server/libjvm.so
	mkfifo gate
	start --jit -p $$
	env --default-signal=QUIT LD_PRELOAD="$library" "$WORKLOADS/jit" a 0 wait <gate &
	job=$!
	exec 3>gate
	await shows_generated_code
	run profile stop
	exec 3>&-
	wait "$job"
	assert_match "$out$err" 'a signal might kill'
}

shows_generated_code() {
	[[ $(sprofalyze export -t folded 2>/dev/null) == *'[anon];in_a'* ]]
}

run_tests
