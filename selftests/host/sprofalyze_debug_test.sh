#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A stripped program gets the names and lines of its debug file, wherever that is.

# shellcheck source=selftests/host/analysis/stripped.sh
. "$(dirname "$0")/analysis/stripped.sh"

teardown() {
	[[ -z ${server-} ]] || { kill -KILL "$server" && wait "$server"; }
}

# objects FILTER [ARGUMENT...]
objects() {
	sprofalyze info --json "${@:2}" | jq -c "[.objects[] | $1]"
}

test_debug_link_installed_after_recording() {
	for id in sha1 none; do
		build_whole -Wl,--build-id="$id"
		split_off
		mv store.debug later
		record_store
		assert_no_names
		install -D later .debug/store.debug
		assert_lines
		rm -r .debug
	done
}

test_build_id_folder_with_compressed_sections() {
	for how in zlib zlib-gnu; do
		build_whole -gz
		split_off --compress-debug-sections="$how"
		install -D store.debug "debug/$(build_id_name store)"
		record_store
		rm store store.debug
		assert_lines -b debug
		assert_eq "$(objects '.names, .no_lines' -b debug)" '["all",null]'
	done
}

test_dwz_file() {
	build_whole -gdwarf-4
	cp store twin
	dwz -m shared.debug store twin
	split_off
	record_store
	assert_lines
	rm shared.debug
	assert_names
	assert_match "$(sprofalyze lines 2>&1)" 'part of its debug information in another file'
}

test_split_dwarf_and_a_warning_without_it() {
	build_whole -gsplit-dwarf
	split_off
	record_store
	assert_lines
	rm ./*.dwo
	assert_match "$(sprofalyze lines 2>&1)" 'no inlined calls for parts of store: .*dwo is missing'
}

test_minidebuginfo_names_are_in_the_profile() {
	build_whole -Wl,--export-dynamic-symbol=save
	objcopy --only-keep-debug store mini
	objcopy -S --keep-symbol=main --keep-symbol=lookup mini
	xz mini
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz store
	record_store
	truncate -s -9 mini.xz
	objcopy --update-section .gnu_debugdata=mini.xz store
	assert_match "$(store_frame in_mix) $(store_frame in_save)" '!\+0x.*!save:'
	rm store
	assert_names
}

test_program_stripped_of_some_symbols_only() {
	build_whole
	objcopy -S --keep-symbol=main store
	record_store
	assert_match "$(folded)" 'main;store\+0x'
	assert_lines -b whole
}

test_another_builds_debug_file_lends_no_names() {
	for id in sha1 none; do
		build_whole -Wl,--build-id="$id"
		split_off
		record_store
		gcc -O1 -g -Iinclude -Wl,--build-id="$id" src/store.c -o store.debug
		assert_no_names -b store.debug
	done
}

test_label_before_a_function_does_not_name_it() {
	gcc -shared -nostdlib -x assembler - -o whole <<-'EOF'
		label: nop; in_label: ret
		nameless: .cfi_startproc; nop; in_nameless: ret; .cfi_endproc
	EOF
	strip whole -o store
	objcopy -w -N '*nameless' -N in_label whole store.debug
	make_profile <<-EOF
		$(object_of "$PWD/store")
		sample 2 $(store_frame in_label)
		sample 1 $(store_frame in_nameless)
	EOF
	assert_match "$(folded -b store.debug)" '^app;label 2\|app;store\+0x[0-9a-f]+ 1$'
}

test_libc_has_its_own_functions_from_its_debug_package() {
	local libc debug start size

	libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
	debug=/usr/lib/debug/$(build_id_name "$libc")
	[[ -e $debug ]] || skip "libc's debug package is not installed"
	read -r start size _ < <(nm -S "$debug" | grep ' _int_malloc$')
	make_profile <<-EOF
		$(object_of "$libc")
		sample 2 $(frame_in "$libc" "$start")
		sample 1 $(frame_in "$libc" "$(printf %x $((0x$start + 0x$size - 1)))")
	EOF
	assert_eq "$(sprofalyze -d | xargs)" "app _int_malloc 3"
	assert_eq "$(counts .unnamed)" "[0]"
}

# Serves ./served, and sets $server and $DEBUGINFOD_URLS once it is known there.
# It listens on every interface, so it gets a network with loopback alone, which
# sprofalyze then joins.
start_debuginfod() {
	local port=8002 limit=$((SECONDS + 60))

	unshare -rn true || skip "needs a network namespace of its own"
	unshare -rn sh -c 'ip link set lo up && exec "$@"' - \
		debuginfod -vvv -p "$port" -d "$PWD/index" -c 1 -F served >server.log 2>&1 &
	server=$!
	# shellcheck disable=SC2317
	sprofalyze() {
		nsenter -t "$server" -U -n --preserve-credentials sprofalyze "$@"
	}
	until grep -q "started http server.*port=$port" server.log &&
		(($(grep -c 'recorded buildid.*atype=' server.log || :) == 2)); do
		{ kill -0 "$server" && ((SECONDS < limit)); } || fail "no server: $(<server.log)"
		sleep 0.05
	done
	export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/fetched no_proxy='*'
}

test_debuginfod_gives_names_lines_and_code_and_shows_progress() {
	build_whole
	split_off
	record_store
	mkdir served
	mv store store.debug served
	start_debuginfod
	run sprofalyze -d
	assert_eq "$(xargs <<<"$out")" "app lookup 3 app save 1"
	assert_match "$err" '^sprofalyze: asking debuginfod about store'$'\n''sprofalyze: fetched .* for store$'
	run sprofalyze
	assert_eq "$err" ""
	assert_lines
	assert_match "$(sprofalyze annotate -a save)" 'call.*getpid@plt'

	# A file that hardly matters is not worth a report's wait.
	make_profile <<-EOF
		object /gone/much build_id=1111111111111111111111111111111111111111
		object /gone/little build_id=2222222222222222222222222222222222222222
		sample 999 /gone/much!+0x10
		sample 1 /gone/little!+0x10
	EOF
	run sprofalyze
	assert_match "$(<server.log)" 'GET /buildid/1111'
	assert_lacks "$(<server.log) $err" 'buildid/2222|little'
	# A later libdebuginfod reports no progress on a request that fails at once.
	assert_match "$status ${err//$'\n'/ }" \
		'^0 (.*asking .*no server in DEBUGINFOD_URLS gave a file for much)?$'
}

test_a_dwp_package_is_found_by_its_units_ids() {
	build_whole -gdwarf-4 -gsplit-dwarf -O0
	dwp -e store -o stale.dwp
	build_whole -gdwarf-4 -gsplit-dwarf
	mkdir place
	dwp -e store -o place/store.dwp
	rm ./*.dwo
	mv stale.dwp store.dwp
	split_off
	record_store
	assert_lines -b place
	assert_lines -b place/store.dwp
	run sprofalyze lines
	assert_match "$err" 'no inlined calls .*no .dwp package has it'
	truncate -s -300 place/store.dwp
	rm store.dwp
	mkfifo store.dwp
	run timeout 60 sprofalyze lines -b place
	assert_match "$status $err" '^0 .*no inlined calls'
}

test_kept_copy_is_found_by_its_ticket_only() {
	export SPROF_CACHE_PATH=$PWD/cache
	build_whole -Wl,--build-id=none
	install -D store cache/binaries/12-a
	record_store ticket=../binaries/12-a
	mv profile.stat.out astray.out
	record_store ticket=12-a
	build_store -O1
	assert_lines
	assert_match "$(sprofalyze lines astray.out)" '^No lines: 100'
}

test_any_recorders_copy_serves_a_sum_in_any_order() {
	export SPROF_CACHE_PATH=$PWD/cache
	build_whole
	install -D store cache/binaries/12-b
	record_store
	mv profile.stat.out none.out
	record_store ticket=12-a
	mv profile.stat.out evicted.out
	record_store ticket=12-b
	rm store
	for files in 'none.out profile.stat.out' 'evicted.out profile.stat.out' 'profile.stat.out evicted.out'; do
		# shellcheck disable=SC2086
		assert_eq "$(sprofalyze lines --json $files | jq -c '[.lines[] | select(.self_samples > 0).line]')" \
			"[$(line mix),$(line save)]"
	done
}

test_info_gives_each_objects_shares_and_cuts() {
	make_profile <<-EOF
		object /bin/app flags=3
		object /opt/jit kind=2 pid=100
		sample 4 main;/opt/a.so!f;again;/opt/a.so!+0x10
		sample 3 /opt/a.so!f;[kernel]!read end=3
		sample 2 /opt/jit!?;main end=3
		sample 1 main;deep end=2
	EOF
	assert_eq "$(objects '[.object, .self_percent, .total_percent, .unnamed_percent, .unwind, .truncated_by_reason]' |
		tr -d '"')" \
		"[[a.so,40,70,40,false,{no_rule:3}],[app,30,70,0,true,{depth:1}],[[kernel],30,30,0,false,{}],[jit,0,20,0,false,{no_rule:2}]]"
	run sprofalyze info --width 200
	assert_match "$out" '^ 40.0%  70.0% exported no +no +3 a.so$'
	assert_match "$out" '^Cut in: +a.so: 3 in code with no unwind data.*-fasynchronous-unwind-tables'
	assert_match "$out" '^Cut in: +jit: 2 .*have its runtime keep frame pointers'
	assert_match "$out" '^Missing: +names and lines of a.so: .*No such file'
}

test_info_and_warnings_say_what_to_install_or_do() {
	dpkg-query -S /bin/sleep /usr/bin/sleep 2>/dev/null | grep coreutils ||
		[[ ${PIPESTATUS[1]} == 0 ]] || skip "needs dpkg"
	[[ ! -e /usr/lib/debug/$(build_id_name /usr/bin/sleep) ]] || skip "coreutils has its debug package"
	build_whole
	strip store
	make_profile <<-EOF
		$(object_of /usr/bin/sleep)
		$(object_of /usr/bin/env)
		$(object_of "$PWD/store")
		sample 3 /usr/bin/sleep!+0x10
		sample 2 /usr/bin/env!+0x10
		sample 1 $(store_frame in_mix)
	EOF
	run sprofalyze info --width 200
	assert_match "$out" "^Missing: +names and lines of sleep: install coreutils-dbgsym=[0-9]"
	[[ $out == *"=$(dpkg-query -W -f '${Version}' coreutils)"* ]]
	assert_match "$out" '^Note: +only that version fits'
	assert_match "$out" '^Missing: +names and lines of env: install coreutils-dbgsym='
	assert_match "$out" '^Missing: +names and lines of store: build it with -g'
	assert_match "$(PATH=/nonexistent "$(command -v sprofalyze)" info)" 'of sleep: install its debug package'
	run sprofalyze lines
	assert_eq "$err" "sprofalyze: warning: no source lines for store: build it with -g
sprofalyze: warning: no source lines for sleep, env: 'sprofalyze info' says what to install"
}

run_tests
