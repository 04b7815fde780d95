#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make install, uninstall and dist, and bash completion. The packages and the
# module are left to "make test-install".

. "$(dirname "$0")/../lib/tap.sh"

TOP=$(realpath "$TEST_DIR/../..")
BUILT=$(dirname "$(command -v profile)")/..
unset MAKEFLAGS DESTDIR PREFIX LIBDIR MANDIR DOCDIR UNITDIR DKMSDIR SUDO_UID SUDO_GID
status='' out='' err=''

# Builds nothing: the programs are those under test, and the module is a text.
top_make() {
	mkdir -p kernel/include/generated
	touch kernel/Makefile
	echo '#define UTS_RELEASE "6.1.0-test"' >kernel/include/generated/utsrelease.h
	echo module >kernel/sprof.ko
	make -s -C "$TOP" -o programs -o module-tree O="$BUILT" KDIR="$PWD/kernel" \
		MODULE_TREE="$PWD/kernel" "$@"
}

files_in() {
	find "$1" ! -type d -printf '%P\n' | LC_ALL=C sort
}

test_everything_goes_under_destdir_and_nothing_names_it() {
	local file

	umask 077
	top_make install DESTDIR="$PWD/stage" PREFIX=/opt/sprof
	assert_eq "$(ls stage) $(ls stage/opt)" "opt sprof"
	for file in bin/{profile,{s,c}profalyze{,.pl}} lib/libcprof.{so,so.1,a} \
		lib/{pkgconfig/cprof.pc,sprof/6.1.0-test/sprof.ko} \
		include/{linux/sprof.h,sprof/{calls,unwind}.h} \
		share/man/{man1/{profile,sprofalyze,cprofalyze}.1,man7/libcprof.7} \
		share/bash-completion/completions/{profile,sprofalyze,cprofalyze} \
		share/doc/sprof/{README,Documentation/guide/install.md}; do
		[[ -s stage/opt/sprof/$file ]] || fail "no $file"
	done
	assert_eq "$(find stage -xtype l -o -lname '/*' -o ! -perm -o=r)" ""
	assert_eq "$(grep_any -rIlF -e "$PWD" -e @BINDIR@ -e @VERSION@ stage)" ""
	assert_match "$(<stage/opt/sprof/lib/systemd/system/sprof.service)" \
		'^ExecStart=/opt/sprof/bin/profile '
}

test_uninstall_removes_all_that_was_installed_and_no_more() {
	local others

	mkdir -p stage/usr/local/{bin,include/linux} stage/usr/src
	touch stage/usr/local/{bin/sprof,include/linux/other.h} stage/usr/src/other
	others=$(files_in stage)
	top_make install install-dkms DESTDIR="$PWD/stage"
	top_make install DESTDIR="$PWD/stage"
	assert_match "$(cat stage/usr/src/sprof-*/dkms.conf)" \
		"^PACKAGE_VERSION=\"$(profile --version | sed 's/.* //')\""
	top_make uninstall uninstall-dkms DESTDIR="$PWD/stage"
	assert_eq "$(files_in stage)" "$others"
	assert_eq "$(find stage -type d -name '*sprof*')" ""
}

test_a_relative_prefix_is_refused() {
	run top_make install DESTDIR="$PWD/stage/" PREFIX=here
	assert_eq "$status" 2
	assert_match "$err" "PREFIX must be an absolute path, not 'here'"
	[[ ! -e stage ]]
}

test_installed_programs_count_calls_with_the_installed_library() {
	local prefix="$PWD/my tools" program header

	top_make install PREFIX="$prefix"
	export CPROF_DIR=. PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig
	cat >thrice.c <<-'END'
	#include <stdlib.h>
	void step(void) {}
	int main(void) { step(), step(), step(); return system("cat /proc/$PPID/maps"); }
	END
	cc -finstrument-functions thrice.c -o preloaded
	eval "cc thrice.c -o linked $(pkg-config --cflags --libs cprof)"
	assert_match "$(./linked)" " $prefix/lib/libcprof.so.1"
	for program in preloaded linked; do
		assert_match "$(profile record --calls -- "./$program")" " $prefix/lib/libcprof.so.1"
		assert_match "$(cprofalyze.pl)" '^ +3 .* step$'
	done
	assert_eq "$(sprofalyze.pl profile.call.out)" "$(sprofalyze profile.call.out)"
	for header in "$prefix"/include/*/*.h; do
		cc -Wall -Werror -fsyntax-only -I"$prefix/include" -include "$header" -xc /dev/null
	done
}

test_missing_libraries_are_named_before_anything_is_compiled() {
	local name

	mkdir pc
	for name in $(pkg-config --variable pc_path pkg-config | tr : ' '); do
		[[ ! -d $name ]] || find "$name" -name '*.pc' -exec cp -n {} pc \;
	done
	rm pc/{jansson,capstone}.pc
	PKG_CONFIG_LIBDIR=$PWD/pc run make -s -j4 -C "$TOP" O="$PWD/out"
	assert_eq "$status" 2
	assert_match "$err" 'missing: jansson capstone$'
	assert_lacks "$err" 'was not found'
	[[ ! -e out ]]
}

test_the_tarball_has_the_source_and_can_make_itself_again() {
	git -C "$TOP" ls-files --error-unmatch Makefile || skip "this is no git checkout"
	top_make dist O="$PWD"
	tar -xf dist/sprof-*.tar.gz
	assert_eq "$(files_in sprof-*)" \
		"$(git -C "$TOP" -c core.quotePath=false ls-files | LC_ALL=C sort)"
	make -s -C sprof-* dist O="$PWD/again"
	cmp dist/*.tar.gz again/dist/*.tar.gz
}

# offers WORD...: what Tab gives at the end of the last word.
offers() (
	set +e
	trap - ERR
	. "$TOP/userspace/packaging/completion.sh"
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_sprof "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
)

test_completion_offers_commands_flags_and_values() {
	assert_eq "$(offers profile sto)" stop
	assert_eq "$(offers profile start --freq)" --frequency
	assert_eq "$(offers profile stop --)" "--name --help --version"
	assert_eq "$(offers profile record --user roo)" root
	assert_match " $(offers profile start -p '') " " $$ "
	assert_match "$(offers profile record -- sprofalyz)" '^sprofalyze'
	assert_eq "$(offers sprofalyze annot)" annotate
	assert_eq "$(offers sprofalyze export -t spe)" speedscope
	assert_eq "$(offers sprofalyze export --type = pp)" pprof
	assert_eq "$(offers cprofalyze --by-)" "--by-calls --by-time"
}

# The truth is the tables in the source, which the help could have fallen behind.
test_completion_knows_every_flag_in_the_source() {
	local program command offered='' flags flag

	for program in profile sprofalyze cprofalyze; do
		for command in $(offers "$program" ''); do
			offered+=" $(offers "$program" "$command" --) "
		done
		offered+=" $(offers "$program" --) "
	done
	flags=$(grep -rhoP "\{ \"\K[a-z-]+(?=\", ('.'|0|OPT_\w+),)" "$TOP"/userspace/{cmd,view,top})
	assert_between "$(wc -l <<<"$flags")" 50 1000
	for flag in $flags; do
		[[ $offered == *" --$flag "* ]] || fail "--$flag is never offered"
	done
}

run_tests
