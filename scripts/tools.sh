# shellcheck shell=bash
# Installs the tools of scripts/test and scripts/bench. To add one, add a line there:
#
#   tool PROGRAM 'what needs it' SOURCE PACKAGE...
#
# That puts PROGRAM on PATH. If it cannot, it notes what is left out and returns 1. The sources:
#
#   conda  NAME=VERSION from conda-forge, through micromamba
#   go     MODULE@VERSION
#   npm    NAME@VERSION
#   apt    Debian's packages, installed on the system; needs root, unless PROGRAM is there already
#   deb    PROGRAM alone out of one Debian package, whose installation would start a server
#
# All but apt install once, outside the checkout. With require_all set, a missing tool ends the script.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/odysync-tools
left_out=""

die() {
	echo "$0: $*" >&2
	exit 1
}

have() { command -v "$1" >/dev/null; }

# leave_out WHAT WHY
leave_out() {
	if [[ -n ${require_all:-} ]]; then die "cannot run $1: $2"; fi
	left_out+="  $1: $2"$'\n'
	return 1
}

report_left_out() {
	if [[ -n $left_out ]]; then printf '\nLeft out on this machine:\n%s' "$left_out"; fi
}

tool() {
	local program=$1 purpose=$2 source=$3
	shift 3
	case $source in
	apt) have "$program" || apt_install "$@" >&2 ;;
	deb) have "$program" || install_once deb_install "$@" ;;
	*) install_once "${source}_install" "$@" ;;
	esac || true
	have "$program" || leave_out "$purpose" "$program is missing; $(how_to_get "$source" "$*")"
}

how_to_get() {
	case $1 in
	conda) echo "micromamba would install it" ;;
	apt | deb) echo "Debian has it in $2" ;;
	*) echo "$1 could not install $2" ;;
	esac
}

# install_once INSTALLER PACKAGE... installs into $prefix, a folder named for $program and the versions, and puts that on PATH.
# The marker is written last, so an install that was interrupted is done again.
install_once() {
	local installer=$1 prefix=$tools/$program package
	shift
	for package; do prefix+=-${package##*[=@]}; done
	if [[ ! -e $prefix/.installed ]]; then
		rm -rf "$prefix"
		mkdir -p "$tools" && "$installer" "$@" >&2 && touch "$prefix/.installed" || return
	fi
	PATH=$prefix/bin:$PATH
}

announce() { echo "installing $*"; }

conda_install() { have micromamba && announce "$@" && micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"; }

go_install() { announce "$@" && GOBIN=$prefix/bin go install "$@"; }

npm_install() { have npm && announce "$@" && npm install --silent --global --prefix "$prefix" "$@"; }

apt_update() {
	if [[ -z ${apt_updated:-} ]] && ((EUID == 0)); then apt-get update -qq; fi
	apt_updated=yes
}

apt_install() {
	((EUID == 0)) && have apt-get && announce "$@" && apt_update &&
		DEBIAN_FRONTEND=noninteractive apt-get install -qq -o DPkg::Lock::Timeout=300 --no-install-recommends "$@" >/dev/null
}

deb_install() {
	have apt-get && announce "$@" && apt_update && mkdir -p "$prefix/bin" &&
		(cd "$prefix" && apt-get download -qq "$1" && dpkg-deb --extract "$1"_*.deb package &&
			mv "package/usr/bin/$program" bin && rm -rf package "$1"_*.deb)
}
