# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The kernels that guests boot: Debian's, or the one that KERNEL_IMAGE,
# KERNEL_MODULES and KDIR describe.

TROUBLE='WARNING:|BUG:|Oops|Kernel panic|Call Trace:|general protection fault'
TROUBLE+='|detected stall|blocked for more than|UBSAN:|NMI received for unknown'

if [[ ${KERNEL_IMAGE-} ]]; then
	KERNELS=custom
else
	KERNELS=${KERNELS:-6.1 6.12}
fi

# select_kernel VERSION: sets kernel_{image,modules,headers,release}, and kernel,
# a folder with lib/modules in it for modprobe.
select_kernel() {
	if [[ ${KERNEL_IMAGE-} ]]; then
		[[ -f $KERNEL_IMAGE && -d ${KERNEL_MODULES-} && -d ${KDIR-} ]] ||
			die "KERNEL_IMAGE, KERNEL_MODULES and KDIR must name a kernel, its /lib/modules/RELEASE and its headers"
		kernel=$BUILD/vm/custom
		kernel_image=$KERNEL_IMAGE
		kernel_modules=$(realpath "$KERNEL_MODULES")
		kernel_headers=$(realpath "$KDIR")
		kernel_release=${kernel_modules##*/}
		mkdir -p "$kernel/lib/modules"
		ln -sfn "$kernel_modules" "$kernel/lib/modules/$kernel_release"
	else
		kernel=$("$TOP/selftests/vm/fetch" kernel "$1")
		kernel_release=$(<"$kernel/release")
		kernel_image=$kernel/vmlinuz
		kernel_modules=$kernel/lib/modules/$kernel_release
		kernel_headers=$kernel/headers
	fi
}

# show_trouble LOG MARK: succeeds if the kernel complained after logging MARK.
show_trouble() {
	grep -E -m1 -B8 -A60 "$TROUBLE" <<<"${1#*"$2"}" >&2
}

# build_module [VARIABLE=VALUE]...: for the selected kernel; prints its path.
# shellcheck disable=SC2120
build_module() {
	local tree=${MODULE_TREE:-$BUILD/kbuild/$kernel_release}

	top_make KDIR="$kernel_headers" MODULE_TREE="$tree" "$@" module-tree >&2 &&
		echo "$tree/sprof.ko"
}
