#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf.data files that are stored in data/perf, or made up. None needs perf.

. "$(dirname "$0")/analysis/common.sh"

DATA=$TEST_DIR/data/perf

setup() {
	export PERF_BUILDID_DIR=$PWD/cache
	cp "$DATA/pair" .
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# make_data FILE <SCRIPT: see mkperf.py. map_pair(), heavy and light are ./pair's.
make_data() {
	{
		nm pair | awk '$3 ~ /^(heavy|light)$/ { print $3 " = 0x" $1 }'
		echo "map_pair = lambda time: mmap(time, 0x400000, 4096, '$PWD/pair', '$(build_id pair)')"
		cat
	} | /usr/bin/python3 "$TEST_DIR/import/mkperf.py" >"$1"
}

# Makes ./pair another build, with other names at the same addresses.
rebuild_pair() {
	gcc -O0 -static -nostdlib -Wl,--build-id=uuid,-z,noseparate-code -Dheavy=wrong -o pair "$DATA/pair.c"
}

test_stored_files_have_the_counts_that_perf_reported() {
	local name heavy light callers files=0

	while read -r name heavy light; do
		callers='_start;both'
		[[ $name != *flat* ]] || callers='[cut]'
		assert_eq "$name $(folded -b pair "$DATA/$name")" \
			"$name pair;$callers;heavy $heavy|pair;$callers;light $light"
		assert_eq "$(counts .complete,.backend,.hosts[0].host "$DATA/$name")" '[true,"perf.data","example"]'
		files=$((files + 1))
	done < <(grep -v '^#' "$DATA/counts")
	assert_eq "$files" 12
}

test_any_prefix_gives_what_it_holds() {
	"$TOOLS/import_prefixes" "$DATA/6.1-flat.data"
	"$TOOLS/import_prefixes" "$DATA/6.12-pipe.data"
	"$TOOLS/import_prefixes" "$DATA/6.12-packed.data" packed
	head -c 3000 "$DATA/6.1-dwarf.data" >cut.data
	run sprofalyze -d -b pair cut.data
	assert_match "$out" heavy
	assert_match "$err" 'cut short'
}

test_only_frame_pointers_are_guesses() {
	assert_eq "$(counts '.guessed == .samples' -b pair "$DATA/6.1-chain.data")" '[true]'
	assert_eq "$(counts .guessed,.warnings -b pair "$DATA/6.1-dwarf.data")" '[0,[]]'
}

test_every_view_reads_one() {
	local view

	for view in report stacks tree 'callers heavy' threads 'annotate -a heavy' \
		info 'export -t '{folded,svg,speedscope,callgrind,jsonl}; do
		# shellcheck disable=SC2086
		run sprofalyze $view -b pair -i "$DATA/6.12-dwarf.data"
		assert_eq "$view $status" "$view 0"
		assert_match "$out" 'pair|heavy'
	done
	sprofalyze html -b pair -o page.html "$DATA/6.12-dwarf.data"
	assert_match "$(sprofalyze diff -b pair "$DATA"/6.{1,12}-dwarf.data)" 'Before'
	refused 1 'reads none from a perf.data' --wall -b pair "$DATA/6.12-dwarf.data"
}

test_each_event_is_apart() {
	local file=$DATA/6.12-events.data

	assert_eq "$(counts .event.name,.event.unit -b pair "$file")" '["timer:u","ns"]'
	assert_eq "$(counts '.event.unit,.weight == .samples,.samples > 0' -e page-faults:u -b pair "$file")" \
		'["count",true,true]'
}

test_a_pipe_reads_as_its_file_does() {
	local name

	for name in pipe packed; do
		assert_eq "$(folded -b pair - < <(cat "$DATA/6.12-$name.data"))" \
			"$(folded -b pair "$DATA/6.12-$name.data")"
	done
}

test_a_cpu_that_was_not_recorded_is_not_shown() {
	assert_eq "$(sprofalyze export -t jsonl -b pair "$DATA/6.1-flat.data" | jq -sc 'map(.cpu) | unique')" '[null]'
	assert_eq "$(sprofalyze threads --json -b pair "$DATA/6.1-flat.data" | jq -c '[.cpus, .threads[0].cpus]')" '[[],[]]'
	refused 1 'give .perf record. --sample-cpu' --cpu 0 -b pair "$DATA/6.1-flat.data"
	make_data perf.data <<<'event(); map_pair(1); sample(2, heavy, cpu=5); sample(3, light)'
	assert_eq "$(sprofalyze -d --cpu 5 perf.data | cut -f2,3)" $'heavy\t1'
}

test_another_build_lends_no_names() {
	local name

	rebuild_pair
	for name in 6.1-dwarf 6.12-chain 6.12-events; do
		run sprofalyze -d -b pair "$DATA/$name.data"
		assert_lacks "$out" 'wrong|light'
		assert_match "$err" 'no names or callers in pair .*its build ID differs'
	done
}

test_a_binary_with_no_id_is_taken_only_on_the_users_word() {
	run sprofalyze -d "$DATA/6.1-packed.data"
	assert_lacks "$out" heavy
	assert_match "$err" 'no build ID for it'
	run sprofalyze -d -b . "$DATA/6.1-packed.data"
	assert_match "$out" heavy
	assert_match "$err" 'nothing could check what -b gave for pair'
	mv pair other
	assert_lacks "$(sprofalyze -d -b other "$DATA/6.1-packed.data")" heavy
}

test_perfs_cache_has_binaries() {
	local id

	id=$(build_id pair)
	install -D pair "cache/.build-id/${id:0:2}/${id:2}/elf"
	assert_match "$(sprofalyze annotate -a heavy -i "$DATA/6.1-dwarf.data")" imul
}

test_export_saves_a_profile_that_needs_nothing() {
	local want

	want=$(folded -b pair "$DATA"/6.1-{dwarf,flat}.data)
	sprofalyze export -t sprof -b pair -o saved.out "$DATA"/6.1-{dwarf,flat}.data
	rm pair
	assert_eq "$(folded saved.out)" "$want"
	assert_eq "$(counts .complete,.backend saved.out)" '[true,"perf.data"]'
	refused 1 'is a profile already' export -t sprof saved.out
	refused 2 'saves every sample' export -t sprof --comm pair "$DATA/6.1-dwarf.data"
}

test_an_archive_holds_the_profile_in_place_of_the_stacks() {
	sprofalyze archive -b pair -o packed.tar.gz "$DATA/6.1-dwarf.data"
	tar xf packed.tar.gz
	assert_eq "$(folded packed/6.1-dwarf.data.out)" "$(folded -b pair "$DATA/6.1-dwarf.data")"
	assert_lacks "$(head -c 8 packed/6.1-dwarf.data.out | tr -cd "[:upper:]")" PERFILE
}

test_a_sample_waits_a_round_for_its_mapping() {
	make_data perf.data <<-'END'
		event(); execute(1, "pair"); sample(3, heavy); end_round()
		map_pair(2); sample(6, light); end_round()
		execute(5, "next"); end_round()
	END
	run sprofalyze -d perf.data
	assert_match "$out" $'^pair\theavy\t1$'
	assert_lacks "$out" light
	assert_match "$err" '1 of the samples ran in code that no record maps'
	assert_lacks "$err" 'out of order'
	make_data perf.data <<<'event(); sample(3, heavy); end_round(); end_round(); map_pair(2)'
	run sprofalyze perf.data
	assert_match "$err" '1 of the records are far out of order'
}

test_losses_are_counted_once() {
	make_data old.data <<<'event(); map_pair(1); sample(2, heavy); lost(3, 4); lost(4, 5)'
	make_data new.data <<<'event(); map_pair(1); sample(2, heavy); lost(3, 4); lost(4, 5); lost_in_all(11)'
	assert_eq "$(counts .lost,.lost_weight,.taken old.data)" '[9,9000000,10]'
	assert_eq "$(counts .lost,.taken new.data)" '[11,12]'
	assert_match "$(counts .warnings new.data)" 'perf lost records'
}

test_idle_time_follows_a_filter_by_time() {
	make_data perf.data <<-'END'
		event(); record(73, struct.pack("<Qq16x", 1, -1)); map_pair(1)
		for t in range(1, 2001): sample(t, 1 << 63, KERNEL, pid=0)
		for t in range(2001, 4001): sample(t, heavy)
	END
	assert_eq "$(counts .idle,.split_percent.idle perf.data)" '[2000,50]'
	assert_eq "$(counts .idle --time 3s, perf.data)" '[0]'
}

test_what_is_not_understood_is_said() {
	make_data perf.data <<-'END'
		event(); map_pair(1); record(40); record(40); record(9); sample(2, heavy)
		record(71, struct.pack("<Q", 1 << 20)); out.write(bytes(1 << 20))
		sample(3, light); out.write(bytes(16)); sample(4, light)
	END
	run sprofalyze -d perf.data
	assert_eq "$(cut -f2,3 <<<"$out" | sort | xargs)" 'heavy 1 light 1'
	assert_match "$err" 'not understood.*: 2 of type 40, 1 AUXTRACE'
	assert_match "$err" '3 of the records are malformed'
	assert_match "$err" 'damaged: .*its last 56 bytes'
	assert_eq "$(counts .complete perf.data)" '[false]'
}

test_other_kinds_are_refused_by_name() {
	printf '2ELIFREP\0\0\0\0\0\0\0h' >swapped.data
	refused 1 big-endian swapped.data
	make_data foreign.data <<<'event(REGS_USER); feature(6, "s390x")'
	refused 1 'another architecture' foreign.data
	make_data part.data <<<'event(); feature(24, "")'
	refused 1 'perf record --threads' part.data
	make_data bare.data </dev/null
	refused 1 'holds no samples' bare.data
}

# kernel_data BUILD_ID: a sample 0x120 bytes into a kernel that was moved.
kernel_data() {
	make_data perf.data <<<"event(); kernel(0xffffffff9a000000, '$1'); sample(1, 0xffffffff9a000120, KERNEL)"
}

test_another_kernel_has_no_names_but_its_own() {
	local id

	for id in '' 0123456789abcdef; do
		kernel_data "$id"
		run sprofalyze -d perf.data
		assert_eq "$(cut -f2 <<<"$out")" '[kernel]'
		assert_match "$err" "the kernel's functions have no names"
		assert_eq "$(sprofalyze info --json perf.data | jq -r '.objects[] | select(.object == "[kernel]").build_id // ""')" "$id"
	done
	printf '%s\n' '.globl _text; _text: .fill 256; from_vmlinux: .fill 256; _etext: nop' >kernel.s
	gcc -nostdlib -static -e 0 -Wl,--build-id=0x0123456789abcdee -o vmlinux kernel.s
	assert_eq "$(sprofalyze -d -b vmlinux perf.data | cut -f2)" '[kernel]'
	gcc -nostdlib -static -e 0 -Wl,--build-id="0x$id" -o vmlinux kernel.s
	assert_eq "$(sprofalyze -d -b vmlinux perf.data | cut -f2)" from_vmlinux
	mkdir -p cache/.build-id/01/23456789abcdef
	printf 'ffffffff81000%s T %s\n' 000 _text 100 from_cache 200 _etext >cache/.build-id/01/23456789abcdef/kallsyms
	assert_eq "$(sprofalyze -d perf.data | cut -f2)" from_cache
}

test_bpf_code_is_named_unless_it_shared_its_place() {
	make_data perf.data <<-'END'
		event(); at = 0xffffffffc0000000
		ksymbol(1, at, 64, "bpf_prog_a"); sample(2, at + 8, KERNEL)
		ksymbol(1, at + 128, 64, "bpf_prog_b"); sample(2, at + 168, KERNEL); ksymbol(3, at + 160, 64, "bpf_prog_c")
	END
	assert_eq "$(sprofalyze -d perf.data | cut -f2 | LC_ALL=C sort | xargs)" '[kernel] bpf_prog_a'
}

run_tests
