# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unpacks packages of any Debian suite and architecture. The lists are private, so
# this needs no root, and gives the same packages on every release of the host.

KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

os_release() {
	sed -n "s/^$1=//p" /etc/os-release
}

# mirror_of SUITE...: where this machine's apt gets the first that it has.
mirror_of() {
	local suite

	for suite; do
		# shellcheck disable=SC2016
		apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $suite"
	done | sed -n 1p
}

# list_sources SUITE: a backports suite comes with its release.
list_sources() {
	local release=${1%-backports} mirror=${DEBIAN_MIRROR-} security='' own

	own=$(os_release VERSION_CODENAME)
	if [[ -z $mirror && $(os_release ID) == debian ]]; then
		mirror=$(mirror_of "$own" stable oldstable testing sid unstable)
		security=$(mirror_of {"$own",stable,oldstable,testing}-security)
	fi
	[[ $mirror ]] || die "apt has no source for Debian; set DEBIAN_MIRROR to a mirror's URL"
	printf "deb [signed-by=$KEYRING] %s %s main\n" "$mirror" "$release" \
		"${security:-${mirror%/}-security}" "$release-security"
	[[ $1 == "$release" ]] || echo "deb [signed-by=$KEYRING] $mirror $1 main"
}

# use_apt SUITE ARCH HINT: for the functions below. HINT is how to do without apt.
use_apt() {
	local state=$CACHE/apt-$1-$2

	have apt-get || die "there is no apt here; $3"
	[[ -e $KEYRING ]] || die "there is no $KEYRING; install debian-archive-keyring"
	apt_suite=$1
	apt_options=(-o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state"
		     -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
		     -o "Dir::Etc::Preferences=$state/preferences"
		     -o Dir::State::Status=/dev/null -o "APT::Architecture=$2"
		     -o "APT::Architectures=$2" -o "APT::Sandbox::User=$(id -un)"
		     -o APT::Default-Release= -o Acquire::Retries=3 -o Acquire::Languages=none)
	[[ ! -d $state || -z $(find "$state" -maxdepth 1 -name fresh -mmin -60) ]] || return 0
	mkdir -p "$state/lists/partial"
	list_sources "$1" >"$state/sources.list"
	printf 'Package: *\nPin: release o=Debian Backports\nPin-Priority: 500\n' >"$state/preferences"
	# With no network, the last lists still name what is in the cache.
	if apt-get "${apt_options[@]}" -qq update --error-on=any >&2; then
		touch "$state/fresh"
	fi
}

# dependencies PACKAGE REGEX
dependencies() {
	apt-cache "${apt_options[@]}" depends "$1" |
		awk -v want="$2" '$1 ~ /Depends:/ && $2 ~ want { print $2 }' |
		grep . || die "found no $1 in Debian's $apt_suite; can the mirror be reached?"
}

# with_dependencies PACKAGE...
with_dependencies() {
	local plan

	plan=$(apt-get "${apt_options[@]}" -qq --simulate --no-install-recommends install "$@")
	awk '$1 == "Inst" { print $2 }' <<<"$plan"
}

# unpack PACKAGE...: into the current directory. No package's scripts run.
unpack() {
	local deb

	say "Fetching into $CACHE: ${*:1:4}${5+ and $(($# - 4)) more}"
	apt-get "${apt_options[@]}" -qq download "$@"
	for deb in *.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink
		rm "$deb"
	done
}

# Makes the current directory a root in which /bin and /lib are those in /usr.
merge_usr() {
	mkdir -p usr/{bin,sbin,lib}
	ln -s usr/{bin,sbin,lib} .
}
