#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Distinct functions have distinct names, and code that several share says so.

. "$(dirname "$0")/analysis/stripped.sh"

PARSE_INT=_Z5parsei
PARSE_TEXT=_Z5parsePKc

# at FILE SYMBOL [N]: a frame at the start of the Nth function that nm so calls.
at() {
	local start

	start=$(nm -n "$1" | awk -v name="$2" -v n="${3-1}" '$3 == name && !--n { print $1 }')
	start=$(printf %x "0x$start")
	echo "$PWD/$1!$("$TOOLS/digest_dump" at "$1" <<<"$start" | cut -d' ' -f1)/$start:0x$start"
}

# profile_of FILE [PROFILE] <SCRIPT: with the sampled functions as the recorder has them.
profile_of() {
	local script

	script=$(cat)
	{
		object_of "$PWD/$1"
		"$TOOLS/digest_dump" script "$PWD/$1" |
			script=$script awk 'index(ENVIRON["script"], "!" $3 ":")'
		echo "$script"
	} | make_profile "${@:2}"
}

# "NAME COUNT" for each function with samples of its own, heaviest first.
rows() {
	sprofalyze -d "$@" | cut -f2,3 | tr '\t' ' ' | paste -sd'|'
}

changes() {
	sprofalyze diff --json "$@" |
		jq -r '.functions[] | "\(.function) \(.before_weight / 1e6) \(.after_weight / 1e6)"' |
		LC_ALL=C sort | paste -sd'|'
}

# Two files, each with a static helper(). Arguments are flags.
build_helpers() {
	local name

	for name in a b; do
		cat >"$name.c" <<-EOF
			extern volatile int v;
			static LINKAGE void helper(void) { v += '$name'; }
			void from_$name(void) { helper(); }
		EOF
	done
	echo 'volatile int v; void from_a(void), from_b(void); int main(void) { from_a(); from_b(); }' >main.c
	gcc -O2 -g -DLINKAGE='__attribute__((noipa))' "$@" main.c a.c b.c -o app 2>/dev/null
}

test_overloads_have_two_names_in_every_view_and_export() {
	local view

	make_profile <<-EOF
		sample 10 main;_Z4lonei;$PARSE_INT
		sample 30 main;_Z4lonei;$PARSE_TEXT
	EOF
	assert_eq "$(rows)" "parse(char const*) 30|parse(int) 10"
	assert_eq "$(folded)" "app;main;lone;parse(char const*) 30|app;main;lone;parse(int) 10"
	for view in report tree 'stacks -n 99 --seed 1' 'callers lone' annotate coverage \
		'diff profile.stat.out profile.stat.out' 'export -t '{svg,speedscope,callgrind,jsonl}; do
		# shellcheck disable=SC2086
		out=$(sprofalyze $view)
		assert_match "$out" 'parse\(int\)'
		assert_match "$out" 'parse\(char const\*\)'
	done
	sprofalyze export -t pprof -o cpu.pb.gz
	assert_eq "$(go tool pprof -top cpu.pb.gz | awk '/parse/ { print $1, $6 }' | xargs)" \
		"30ms parse(char 10ms parse(int)"
}

test_a_name_picks_one_overload_or_all() {
	local pair

	make_profile <<-EOF
		sample 1 _ZN2ns5parseEi
		sample 2 _ZN2ns5parseEi.cold
		sample 4 _ZN2ns5parseEPKc
		sample 8 _ZN2ns5parseEPKci
		sample 16 _ZN2ns5parseEPc
	EOF
	for pair in parse=31 ns::parse=31 'ns::par*=31' 'ns::parse(int)=3' 'parse(int)=3' \
		'ns::parse(int).cold=2' 'ns::parse(char const*)=4' 'ns::parse(const char *)=4' \
		'parse(const char *)=4' 'ns::parse(char *)=16' _ZN2ns5parseEPKc=4; do
		assert_eq "${pair%=*} $(counts .samples --focus "${pair%=*}")" "${pair%=*} [${pair##*=}]"
	done
	assert_eq "$(sprofalyze annotate --json 'ns::parse(char*)' | jq -r '.functions[].function')" 'ns::parse(char*)'
}

test_template_instances_and_destructors_differ() {
	cat >app.cc <<-'EOF'
		volatile int v;
		template <class T> __attribute__((noipa)) T sum(T a) { return a + v; }
		template <class T> __attribute__((noipa)) T sum(T a, T b) { return a + b + v; }
		struct Box { __attribute__((noipa)) virtual ~Box() { v++; } };
		int main() { delete new Box; return sum(1) + sum(1L) + sum(1, 2); }
	EOF
	g++ -O2 -g app.cc -o app
	profile_of app <<-EOF
		sample 5 $(at app _Z3sumIiET_S0_)
		sample 4 $(at app _Z3sumIiET_S0_S0_)
		sample 3 $(at app _Z3sumIlET_S0_)
		sample 2 $(at app _ZN3BoxD0Ev)
		sample 1 $(at app _ZN3BoxD2Ev)
	EOF
	assert_eq "$(rows)" "sum<int>(int) 5|sum<int>(int, int) 4|sum<long> 3|Box::~Box (deleting) 2|Box::~Box 1"
	assert_match "$(sprofalyze lines)" 'app.cc:2 +sum<.* and others'
}

test_static_functions_get_their_files() {
	build_helpers
	profile_of app <<-EOF
		sample 1 $(at app from_a);$(at app helper 1)
		sample 3 $(at app from_b);$(at app helper 2)
	EOF
	rm app
	assert_eq "$(folded)" "app;from_a;helper (a.c) 1|app;from_b;helper (b.c) 3"
	assert_eq "$(sprofalyze callers --json 'helper (b.c)' | jq -r '.callers[].function')" from_b
	assert_eq "$(counts .samples --focus helper)" "[4]"
}

test_static_functions_in_files_of_one_name_are_called_alike_in_every_view() {
	local address

	build_helpers
	mkdir a b
	mv a.c a/util.c
	mv b.c b/util.c
	gcc -O2 -g -DLINKAGE='__attribute__((noipa))' main.c a/util.c b/util.c -o app
	address=$(nm -n app | sed -nE 's/^0*(.*) t helper$/0x\1/p' | tail -n 1)
	profile_of app <<-EOF
		sample 1 $(at app helper 1)
		sample 3 $(at app helper 2)
	EOF
	assert_eq "$(rows)" "helper (b/util.c) 3|helper (a/util.c) 1"
	assert_eq "$(rows --inline)" "$(rows)"
	assert_match "$(sprofalyze lines)" 'helper \(b/util.c\)'
	assert_eq "$(counts .samples --focus "helper ($PWD/a/util.c)")" "[1]"
	assert_eq "$(counts .samples --focus "helper ($address)")" "[3]"
}

test_a_lone_static_function_keeps_its_name_and_answers_to_its_file() {
	build_helpers
	profile_of app <<<"sample 3 $(at app helper 2)"
	assert_eq "$(rows --focus 'helper (b.c)')" "helper 3"
	assert_eq "$(rows --focus 'helper (a.c)')" ""
	# Coverage lists the other one too.
	assert_eq "$(sprofalyze coverage --json helper | jq -r '.functions[] | "\(.function) \(.state)"' | sort | xargs)" \
		"helper (a.c) not_seen helper (b.c) seen"
}

test_without_files_the_binary_or_else_the_address_tells() {
	local addresses

	build_helpers
	mapfile -t addresses < <(nm -n app | sed -nE 's/^0*(.*) t helper$/0x\1/p')
	{
		object_of "$PWD/app"
		"$TOOLS/digest_dump" script "$PWD/app" | sed 's/ file=.*//'
		echo "sample 2 $(at app helper 1)"
		echo "sample 1 $(at app helper 2)"
	} | make_profile
	assert_eq "$(rows)" "helper (a.c) 2|helper (b.c) 1"
	rm app
	assert_eq "$(rows)" "helper (${addresses[0]}) 2|helper (${addresses[1]}) 1"
}

test_inlined_namesakes_differ_but_not_from_their_own_copies() {
	build_helpers -DLINKAGE='inline __attribute__((always_inline))'
	profile_of app <<-EOF
		sample 1 $(at app from_a)
		sample 3 $(at app from_b)
	EOF
	assert_eq "$(folded --inline)" "app;from_a;helper (a.c)_[i] 1|app;from_b;helper (b.c)_[i] 3"

	cat >app.cc <<-'EOF'
		#define INLINE inline __attribute__((always_inline))
		volatile int v;
		INLINE void parse(int) { v = 1; }
		INLINE void parse(const char *) { v = 2; }
		static INLINE void both() { v = 3; }
		static INLINE void scan(int) { v = 4; }
		static INLINE void scan(long) { v = 5; }
		void (*kept)() = both;
		extern "C" void one() { parse(1); }
		extern "C" void two() { parse(""); }
		extern "C" void three() { both(); v = 0; }
		extern "C" void four() { scan(1); }
		extern "C" void five() { scan(1L); }
		int main() {}
	EOF
	g++ -O2 -g app.cc -o app
	for name in one two three _ZL4bothv four five; do
		echo "sample 1 $(at app "$name")"
	done | profile_of app
	assert_eq "$(folded --inline | sed 's/app;//g; s/_\[i\]//g; s/ 1\b//g')" \
		"both|five;scan (app.cc:7)|four;scan (app.cc:6)|one;parse(int)|three;both|two;parse(char const*)"
	assert_eq "$(sprofalyze annotate --json | jq -r '.functions[].source[].function' | grep parse | sort | paste -sd'|')" \
		"parse(char const*)|parse(int)"
}

test_objects_tell_namesakes_apart_only_within_a_process() {
	make_profile <<-EOF
		thread 1 1 app
		sample 9 main;init
		sample 8 main;/lib/liba.so!init
		sample 7 main;/lib/libb.so!init
		sample 6 main;/one/plugin.so!run
		sample 5 main;/two/plugin.so!run
		sample 4 main;/lib/libc.so!memset
		sample 3 main;[kernel]!memset
		thread 2 2 other
		sample 2 /bin/other!main;/bin/other!init
	EOF
	assert_eq "$(rows)" \
		"init 9|init (liba.so) 8|init (libb.so) 7|run (/one/plugin.so) 6|run (/two/plugin.so) 5|memset 4|memset (kernel) 3|init 2"
	assert_match "$(folded)" 'app;main;memset_\[k\] 3.*other;main;init 2$'
	assert_eq "$(counts .samples --focus 'init (other)')" "[2]"
	sprofalyze export -t pprof -o cpu.pb.gz
	assert_eq "$(go tool pprof -top cpu.pb.gz | awk '$6 == "init" { print $1, $7 }' | xargs)" \
		"9ms (app) 8ms (liba.so) 7ms (libb.so) 2ms (other)"
}

test_a_program_and_the_one_that_it_execs_do_not_meet() {
	make_profile <<-EOF
		thread 1 1 sh
		sample 2 /bin/sh!main
		thread 1 1 app
		sample 1 main
	EOF
	assert_eq "$(folded)" "app;main 1|sh;main 2"
}

test_kernel_namesakes_get_their_sizes_or_modules() {
	make_profile <<-EOF
		object ext4 kind=4
		function [kernel] a name=show size=16
		function [kernel] b name=show size=48
		sample 4 [kernel]!a
		sample 3 [kernel]!b
		sample 2 [kernel]!sync
		sample 1 ext4!sync
	EOF
	assert_eq "$(folded)" "app;show (16 bytes)_[k] 4|app;show (48 bytes)_[k] 3|app;sync (ext4)_[k] 1|app;sync_[k] 2"
}

test_kernel_function_keeps_its_name_beside_its_wchan() {
	make_profile <<-EOF
		function [kernel] a name=pipe_read size=672
		function [kernel] b name=pipe_read size=0
		function [kernel] c name=do_poll size=0
		sample 4 [kernel]!a
		sample 3 [kernel]!b
		sample 2 [kernel]!c
	EOF
	assert_eq "$(folded)" "app;do_poll_[k] 2|app;pipe_read (wchan)_[k] 3|app;pipe_read_[k] 4"
	refused 1 "only the name of 'do_poll'" annotate do_poll
}

test_annotate_does_not_hide_kernel_time_that_was_not_sampled() {
	make_profile <<-EOF
		function [kernel] a 'name=[kernel, not sampled]' size=0
		sample 9 [kernel]!a
		sample 1 main
	EOF
	assert_match "$(sprofalyze annotate)" '^Function: \[kernel, not sampled\]'
}

test_kernel_namesakes_of_one_size_differ_by_their_place_in_a_page() {
	make_profile <<-EOF
		function [kernel] a name=show size=16 slot=$((0x120 + 1))
		function [kernel] b name=show size=16 slot=$((0xfc0 + 1))
		sample 4 [kernel]!a
		sample 3 [kernel]!b
	EOF
	assert_eq "$(rows profile.stat.out profile.stat.out)" "show (0x...120) 8|show (0x...fc0) 6"
}

# The kernel counts the padding after a function, and a module's symbol table does not.
test_kernel_function_with_two_sizes_is_one_row() {
	make_profile <<-EOF
		function [kernel] a name=show size=68 slot=$((0x120 + 1))
		function [kernel] b name=show size=80 slot=$((0x120 + 1))
		sample 4 [kernel]!a
		sample 3 [kernel]!b
	EOF
	assert_eq "$(rows)" "show 7"
}

test_diff_pairs_namesakes_across_builds() {
	build_helpers
	profile_of app old.out <<-EOF
		sample 1 $(at app helper 1)
		sample 2 $(at app helper 2)
		sample 3 $PWD/app!$PARSE_INT
		sample 4 $PWD/app!$PARSE_TEXT
		sample 5 $PWD/app!_Z7widenedi
	EOF
	build_helpers -O0
	mv app app-new
	profile_of app-new new.out <<-EOF
		sample 20 $(at app-new helper 2)
		sample 30 $PWD/app-new!$PARSE_INT.part.0
		sample 50 $PWD/app-new!_Z7widenedl
	EOF
	assert_eq "$(changes old.out new.out)" \
		"helper (a.c) 1 0|helper (b.c) 2 20|parse(char const*) 4 0|parse(int) 3 30|widened 5 50"
}

# build_twins FLAG...
build_twins() {
	cat >twins.c <<-'EOF'
		#define KEEP __attribute__((noipa))
		volatile long sink;
		KEEP void hash_password(long n) { while (n--) sink = sink * 31 + n; }
		KEEP void crc_log(long n) { while (n--) sink = sink * 31 + n; }
		KEEP void __lib_get(void) { sink = 7; }
		void get(void) __attribute__((alias("__lib_get")));
		KEEP void put(void) { sink = 8; }
		void store(void) __attribute__((alias("put")));
		int main(int n, char **v) { crc_log(n); hash_password(n); get(); store(); }
	EOF
	gcc -O2 -ffunction-sections "$@" twins.c -o app
}

profile_twins() {
	profile_of app <<-EOF
		sample 3 $(at app main);$(at app hash_password)
		sample 2 $(at app main);$(at app __lib_get)
		sample 1 $(at app main);$(at app store)
	EOF
}

test_folded_functions_are_marked_and_found_under_either_name() {
	local linker name

	for linker in mold gold lld; do
		build_twins -g -fuse-ld="$linker" -Wl,--icf=all
		# Later versions of mold leave no trace of the second function.
		[[ $linker != mold || $(nm app) == *crc_log* ]] || continue
		assert_eq "$(at app crc_log)" "$(at app hash_password)"
		profile_twins
		assert_eq "$(rows)" "crc_log or hash_password (folded) 3|get 2|put 1"
	done
	for name in crc_log hash_password 'hash_*' 'crc_log or hash_password (folded)'; do
		assert_eq "$(sprofalyze callers --json "$name" | jq .total_samples)" 3
	done
	assert_eq "$(sprofalyze --json | jq -c '.functions[0].folded')" '["crc_log","hash_password"]'
	run sprofalyze export -t lcov
	assert_lacks "$out" 'crc_log|hash_password'
	assert_match "$err" 'several functions share is left out: 1'
	rm app
	assert_match "$(rows)" '^crc_log or hash_password \(folded\) 3\|get 2\|'
}

test_folding_shows_in_a_stripped_programs_debug_file() {
	local frame

	build_twins -g -fuse-ld=gold -Wl,--icf=all
	frame=$(at app hash_password)
	mv app store
	split_off
	printf '%s\n' "$(object_of "$PWD/store")" "sample 3 $(frame_in "$PWD/store" "${frame##*:0x}")" | make_profile
	assert_eq "$(rows)" "crc_log or hash_password (folded) 3"
}

test_a_compilers_folding_is_marked_too() {
	cat >app.c <<-'EOF'
		volatile long sink;
		static __attribute__((noinline)) void one(long n) { while (n--) sink = sink * 31 + n; }
		static __attribute__((noinline)) void two(long n) { while (n--) sink = sink * 31 + n; }
		int main(int n, char **v) { one(n); two(n + 1); }
	EOF
	gcc -O2 -g app.c -o app
	assert_eq "$(at app one)" "$(at app two)"
	profile_of app <<<"sample 1 $(at app two)"
	assert_eq "$(rows)" "one or two (folded) 1"
}

test_aliases_are_not_folded() {
	local libc

	build_twins
	profile_twins
	assert_eq "$(rows)" "hash_password 3|get 2|put 1"
	libc=$(gcc -print-file-name=libc.so.6)
	assert_eq "$(nm -D "$libc" | awk '$3 ~ /^(__libc_)?malloc@/ { print $1 }' | uniq -c | awk '{ print $1 }')" 2
	assert_eq "$("$TOOLS/digest_dump" script "$libc" | grep_any -v "'folded='")" ""
}

run_tests
