#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An archive shows elsewhere what the profile showed where it was made.

# shellcheck source=selftests/host/analysis/stripped.sh
. "$(dirname "$0")/analysis/stripped.sh"

at_home() {
	mkdir home
	cd home || exit
}

# Packs the profile, destroys all else, and unpacks it with tar.
move_away() {
	sprofalyze archive -o ../moved.tar.gz
	cd ..
	rm -r home
	tar xf moved.tar.gz
}

shown() {
	sprofalyze lines "$@" 2>&1
	sprofalyze annotate -a lookup "$@" 2>&1
}

shows_the_same_elsewhere() {
	local before

	before=$(shown)
	assert_match "$before" 'mix +LABEL\(in_mix\)'
	move_away
	assert_eq "$(shown -i moved/profile.stat.out)" "$before"
	rm -r moved
}

test_binary_debug_file_and_source_travel_with_or_without_a_build_id() {
	for id in sha1 none; do
		at_home
		build_whole -Wl,--build-id="$id"
		split_off
		record_store
		shows_the_same_elsewhere
	done
}

test_dwz_and_dwo_files_travel() {
	at_home
	build_whole -gdwarf-4
	cp store twin
	dwz -m shared.debug store twin
	record_store
	shows_the_same_elsewhere
	at_home
	build_whole -gsplit-dwarf
	record_store
	shows_the_same_elsewhere
}

test_a_dwp_package_travels() {
	at_home
	build_whole -gdwarf-4 -gsplit-dwarf
	dwp -e store
	rm ./*.dwo
	record_store
	assert_lines profile.stat.out
	shows_the_same_elsewhere
}

test_kept_copy_travels() {
	at_home
	export SPROF_CACHE_PATH=$PWD/cache
	build_whole -Wl,--build-id=none
	install -D store cache/binaries/12-a
	record_store ticket=12-a
	rm store
	shows_the_same_elsewhere
}

test_packed_source_beats_an_older_file_at_its_path() {
	at_home
	build_whole
	record_store
	move_away
	mkdir -p home/src
	seq 100 >home/src/store.c
	touch -d yesterday home/src/store.c
	assert_match "$(sprofalyze lines moved/profile.stat.out)" 'LABEL\(in_mix\)'
}

test_only_what_is_asked_for_is_packed_and_gaps_are_told() {
	build_whole
	mkdir old
	record_store
	mv profile.stat.out old
	make_profile <<-EOF
		thread 1 1 other
		sample 1 /gone/lib.so!f
	EOF
	run sprofalyze archive -o all.tgz --no-source profile.stat.out old/profile.stat.out
	assert_match "$status $err" "^0 .*1 binary, 0 debug, 0 source.*lib.so is left out: .*No such file"
	assert_eq "$(tar tf all.tgz | sed 's|/.build-id.*||' | xargs)" \
		"all/profile.stat.out all/profile.stat.out.2 all/profile-files/binaries"
	assert_eq "$(stat -c %a all.tgz)" 600
	assert_eq "$(sprofalyze archive --comm other profile.stat.out old/profile.stat.out | tar tz | wc -l)" 2
}

test_no_name_leads_out_of_the_archive() {
	build_whole -Wl,--build-id=none -fdebug-prefix-map=src=../../../../../../../.."$PWD"/src
	record_store
	sprofalyze archive -o one.tar.gz
	assert_eq "$(tar tf one.tar.gz | grep -c /store.c)" 1
	assert_eq "$(tar tf one.tar.gz | grep_any '\.\.')" ""
}

test_mistakes_are_named() {
	build_whole
	record_store
	sprofalyze archive -o one.tar.gz
	refused 1 "Unpack an archive with 'tar xf'" one.tar.gz
	refused 1 'is the profile being read' archive -o profile.stat.out
	refused 1 'No space left' archive -o /dev/full
	refused 2 'only a regular file' archive <(:)
}

run_tests
