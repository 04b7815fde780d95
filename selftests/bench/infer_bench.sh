#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How good and how dear the rules are that are inferred for code with no unwind
# data, and how many stacks they make whole. $PARTS picks of: rules time walks stacks.

. "$(dirname "$0")/bench.sh"

PROGRAMS=(musl musl-static busybox openssl ffmpeg)
ALGORITHMS=(aes-128-gcm aes-256-cbc aes-128-ctr aes-128-xts chacha20-poly1305
	md5 sha1 sha256 sha512 sha3-256)
# AVX2 and no further, whatever the machine has.
export OPENSSL_ia32cap=':~0x20010000'

# work PROGRAM SCALE RUNNER...
work() {
	local scale=$2 run=("${@:3}") name

	case $1 in
	musl*)
		"${run[@]}" "./$1" $((1500 * scale)) thread
		;;
	busybox)
		"${run[@]}" ./busybox awk -v n=$((30000 * scale)) 'BEGIN {
			while (n--) { a[n % 99] = sprintf("%x", n); m += a[1] ~ /9$/ } }'
		"${run[@]}" ./busybox sh -c "i=$((10000 * scale))
			while [ \$i != 0 ]; do i=\$((i - 1)); done"
		for name in sort gzip bzip2 sha256sum; do
			"${run[@]}" ./busybox "$name" <input
		done
		;;
	openssl)
		for name in "${ALGORITHMS[@]}"; do
			"${run[@]}" openssl speed -elapsed -seconds 1 -bytes 8192 -evp "$name"
		done
		;;
	ffmpeg)
		for name in 'libx264 -x264-params asm=avx2' mpeg4 \
			'libx265 -preset fast -x265-params asm=avx2'; do
			# shellcheck disable=SC2086
			"${run[@]}" ffmpeg -nostdin -cpuflags -avx512-avx512icl -f lavfi \
				-i testsrc2=s=320x180 -frames $((20 * scale)) -c:v $name -f null -
		done
		;;
	esac
}

verdict() {
	if holds "$1"; then
		echo met
	else
		echo MISS
		touch missed
	fi
}

percent() {
	printf '%.*f%%' "${3:-2}" "$(calc "100 * ($1) / ($2)")"
}

line() {
	printf '%-24s %12s %9s %9s %9s  %s\n' "$@" | sed 's/ *$//'
}

judge_rules() {
	local right wrong unknown all

	read -r right wrong unknown < <("$TOP/selftests/lib/strip_and_infer" "$BUILD/tools" \
		"$("${2-}gcc" -print-file-name="$1")" "${2-}" | tail -n 1)
	all=$((right + wrong + unknown))
	line "$1${2:+, arm64}" "$all" "$(percent "$right" "$all")" \
		"$(percent "$wrong" "$all" 3)" "$(percent "$unknown" "$all")" \
		"0.1% $(verdict "$wrong * 1000 < $all")"
}

part_rules() {
	line "" instructions right wrong unknown target
	judge_rules libc.so.6
	judge_rules libstdc++.so.6
	judge_rules libsqlite3.so.0
	judge_rules cc1
	judge_rules libc.so.6 aarch64-linux-gnu-
	judge_rules libm.so.6 aarch64-linux-gnu-
}

part_time() {
	local file took

	line "" "CPU ms" "peak MB"
	for file in /lib/ld-musl-*.so.1 busybox /usr/lib/*/libx26[45].so.* \
		"$(command -v node)" /usr/lib/chromium/chromium; do
		[[ -e $file ]] || continue
		took=$(/usr/bin/time -o peak -f %M "$BUILD/tools/digest_time" "$file")
		line "${file##*/}" "$took" $(($(<peak) / 1000))
	done
}

sample() {
	"$BUILD/tools/unwind_sample" -r "$@" >/dev/null 2>>"$walks"
}

part_walks() {
	local name walks all whole differing

	line "on this machine" samples whole returned differing target
	for name in "${PROGRAMS[@]}"; do
		walks=$name.walks
		: >"$walks"
		while (($(wc -l <"$walks") < 300)); do
			work "$name" 2 sample
		done
		all=$(wc -l <"$walks")
		whole=$(grep -cE '^(whole|returned)' "$walks")
		differing=$(grep -c ^differs "$walks") || :
		line "$name" "$all" "$(percent "$whole" "$all")" \
			"$(grep -c ^returned "$walks" || :)" "$differing" \
			"99% $(verdict "$whole >= 0.99 * $all && !$differing")"
	done
}

record() {
	quietly profile record --no-wall -o "$program.$((++runs)).sprof" -- "$@"
}

guest() {
	local program runs=0

	grep -qw avx2 /proc/cpuinfo || die "the guest's CPU has no AVX2"
	for program in "${PROGRAMS[@]}"; do
		work "$program" 1 record
	done
}

part_stacks() {
	local name all cut

	run_guest --cpu max --timeout 1800
	line "profile record" samples whole "" "" target
	for name in "${PROGRAMS[@]}"; do
		read -r all cut < <(sprofalyze info --json "$name".*.sprof |
			jq -r '"\(.samples) \(.truncated)"')
		require "$all >= 500" "too few samples of $name"
		line "$name" "$all" "$(percent "$all - $cut" "$all")" \
			"" "" "99% $(verdict "$cut <= 0.01 * $all")"
	done
}

host() {
	local source=$TOP/selftests/host/elf/libcalls.c part

	top_make tools
	musl-gcc -O2 "$source" -o musl
	musl-gcc -O2 -static -s "$source" -o musl-static
	cp "${BUSYBOX:-$("$TOP/selftests/vm/fetch" busybox amd64)/busybox}" busybox
	head -c 1M "$(gcc -print-file-name=libc.so.6)" >input
	for part in ${PARTS:-rules time walks stacks}; do
		"part_$part"
		echo
	done
	[[ ! -e missed ]] || missed=1
}

bench_main "$@"
