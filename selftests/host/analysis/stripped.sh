# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For tests of the files that go with a profile. ./whole is ./store as it was built.

# shellcheck source=selftests/host/analysis/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

export SPROF_CACHE_PATH=''

build_id() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# build_id_name FILE: where its debug file is, below a folder.
build_id_name() {
	build_id "$1" | sed -E 's|(..)(.*)|.build-id/\1/\2.debug|'
}

# build_whole [FLAG...]
# shellcheck disable=SC2120
build_whole() {
	build_store "$@"
	cp store whole
}

# split_off [OBJCOPY OPTION...]: strips ./store, and leaves ./store.debug.
# shellcheck disable=SC2120
split_off() {
	objcopy --only-keep-debug "$@" store store.debug
	objcopy --strip-all --add-gnu-debuglink=store.debug store
}

# frame_in FILE ADDRESS: as the recorder would name it, from that file alone.
frame_in() {
	local name

	read -r name _ < <("$TOOLS/digest_dump" at "$1" <<<"$2")
	name=${name/#+/+0x}
	echo "$1!${name/#-/?}:0x$2"
}

# object_of FILE [KEY=VALUE...]
object_of() {
	echo "object $1 build_id=$(build_id "$1") size=$(stat -Lc %s "$1")" \
		"mtime=$(date -r "$1" +%s%N) ${*:2}"
}

store_frame() {
	frame_in "$PWD/store" "$(nm whole | awk -v name="$1" '$3 == name { print $1 }')"
}

# record_store [KEY=VALUE...]: a profile of ./store as it is now.
# shellcheck disable=SC2120
record_store() {
	make_profile <<-EOF
		$(object_of "$PWD/store" "$@")
		sample 3 $(store_frame after_first);$(store_frame in_mix)
		sample 1 $(store_frame after_second);$(store_frame in_save)
	EOF
}

assert_names() {
	assert_eq "$(folded "$@")" "app;main;lookup 3|app;main;save 1"
}

assert_no_names() {
	assert_match "$(folded "$@")" '^(app;store\+0x[0-9a-f]+;store\+0x[0-9a-f]+ [13]\|?){2}$'
}

assert_lines() {
	assert_names "$@"
	assert_eq "$(sprofalyze lines --json "$@" |
		jq -c '[.lines[] | select(.self_samples > 0) | [.function, .line]]')" \
		"[[\"mix\",$(line mix)],[\"save\",$(line save)]]"
}
