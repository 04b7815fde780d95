# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the scripts behind the make targets share: places and messages.

set -Eeuo pipefail
shopt -s inherit_errexit nullglob

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
BUILD=$(cd "$TOP" && realpath -m "${O:-build}")
CACHE=$(realpath -m "${SPROF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sprof}")

# modprobe, depmod and mkfs are not on an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit "${DIE_STATUS:-1}"
}

# Many commands fail in silence, and "set -e" would then end the script likewise.
say_where() {
	[[ $- != *e* ]] || say "${0##*/}: ${BASH_SOURCE[1]##*/}:${BASH_LINENO[0]}: status $1 from: $2"
}
trap 'say_where $? "$BASH_COMMAND"' ERR

have() {
	command -v "$1" >/dev/null
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif have sudo; then
		sudo "$@"
	else
		die "there is no sudo; as root, run: $*"
	fi
}

# Runs the top Makefile afresh: a calling make's job server is out of reach. One
# spelling of O keeps the targets the same as those in the dependency files.
top_make() {
	local folder

	folder=$(cd "$TOP" && realpath -m --relative-base=. "${O:-build}")
	MAKEFLAGS='' make -s -C "$TOP" -j"$(nproc)" O="$folder" "$@"
}
