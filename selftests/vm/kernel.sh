# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The kernels that guests boot: Debian's, or the one that KERNEL_IMAGE,
# KERNEL_MODULES and KDIR describe.

TROUBLE='WARNING:|BUG:|Oops|Kernel panic|Call Trace:|general protection fault'
TROUBLE+='|detected stall|blocked for more than|UBSAN:|NMI received for unknown'

# By Debian's names.
case $HOSTTYPE in
aarch64) HOST_ARCH=arm64 ;;
*) HOST_ARCH=amd64 ;;
esac
declare -A GNU_ARCH=([amd64]=x86_64 [arm64]=aarch64)

if [[ ${KERNEL_IMAGE-} ]]; then
	KERNELS=custom
elif [[ $HOST_ARCH == arm64 ]]; then
	KERNELS=${KERNELS:-6.1-arm64 newest-arm64}
else
	KERNELS=${KERNELS:-6.1 newest 6.12 6.1-arm64 newest-arm64}
fi

# arch_of VERSION
arch_of() {
	case ${KERNEL_IMAGE:+custom}/$1 in
	custom/*) echo "$HOST_ARCH" ;;
	*-arm64) echo arm64 ;;
	*) echo amd64 ;;
	esac
}

# select_kernel VERSION: sets kernel_{arch,image,modules,headers,release}; kernel,
# a folder with lib/modules in it for modprobe; guest_build, where its programs
# are built; and cross, the prefix of its compiler if that is not the host's.
select_kernel() {
	kernel_arch=$(arch_of "$1")
	guest_build=$BUILD cross=
	if [[ $kernel_arch != "$HOST_ARCH" ]]; then
		guest_build=$BUILD/$kernel_arch
		cross=${GNU_ARCH[$kernel_arch]}-linux-gnu-
		"$TOP/selftests/vm/packages" "cross-$kernel_arch"
	fi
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

# boot_options COLLECTION: what it needs on the kernel's command line.
boot_options() {
	awk '/^[^#]/ { printf " %s", $0 }' "$TOP/selftests/$1/boot-options"
}

# show_trouble LOG MARK: succeeds if the kernel complained after logging MARK.
show_trouble() {
	grep -E -m1 -B8 -A60 "$TROUBLE" <<<"${1#*"$2"}" >&2
}

# with_kernel_tools COMMAND...: kbuild then finds the selected kernel's own compiler.
with_kernel_tools() {
	PATH=$kernel/usr/bin:$PATH CROSS_COMPILE=$cross "$@"
}

# kernel_make ARGUMENT...: builds modules for the selected kernel.
kernel_make() {
	with_kernel_tools top_make KDIR="$kernel_headers" "$@"
}

# guest_make ARGUMENT...: builds programs for the selected kernel's guest.
guest_make() {
	local root libraries

	if [[ -z $cross ]]; then
		top_make "$@"
		return
	fi
	root=$("$TOP/selftests/vm/fetch" root "$kernel_arch")
	libraries=$root/usr/lib/${cross%-}
	O=$guest_build PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_PATH='' \
		PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$root/usr/share/pkgconfig \
		top_make CC="${cross}gcc --sysroot=$root" AR="${cross}ar" \
		CFLAGS=-O2 LDFLAGS="-Wl,-rpath-link=$libraries" "$@"
}

# build_module [VARIABLE=VALUE]...: for the selected kernel; prints its path.
# shellcheck disable=SC2120
build_module() {
	local tree=${MODULE_TREE:-$BUILD/kbuild/$kernel_release}

	kernel_make MODULE_TREE="$tree" "$@" module-tree >&2 && echo "$tree/sprof.ko"
}
