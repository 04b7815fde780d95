# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For a script whose cases look at one recording, which its record_all makes.

# shellcheck source=selftests/profile/lib.sh
. "$(dirname "$0")/lib.sh"

shared=$(mktemp -d)
chmod 755 "$shared"
trap 'rm -rf "$shared"' EXIT

use_recording() {
	cd "$shared" || exit
	[[ ! -e recorded ]] || return 0
	[[ ! -e tried ]] || fail "the recording failed, in an earlier case"
	: >tried
	record_all
	: >recorded
}

# quickly COMMAND...: without libc's DWARF, which takes a guest seconds to unpack.
quickly() {
	# shellcheck disable=SC2016
	unshare -m sh -c '[ ! -d "$0" ] || mount -t tmpfs tmpfs "$0"; exec "$@"' /usr/lib/debug "$@"
}
