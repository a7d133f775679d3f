# shellcheck shell=bash
# Tools and servers for scripts/test and scripts/bench. Source this file, then call:
#
#   use_linters       golangci-lint and shellcheck on PATH
#   use_duckdb        duckdb on PATH
#   use_deploy_tools  helm, kubectl, etcd, the Kubernetes control plane, promtool, the Pushgateway and buildah on PATH
#   start_postgres    exports TEST_POSTGRES_URL
#   start_s3          exports TEST_S3_ENDPOINT and the AWS_* variables that go with it
#
# Tools are installed once, outside the checkout. Servers listen on 127.0.0.1 and stop when the shell exits.
# This file owns the EXIT trap: put scratch files under $scratch, which goes with the servers.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/odysync-tools
scratch=$(mktemp -d -t odysync-servers.XXXXXX)
chmod 711 "$scratch" # PostgreSQL may run as another user, and must reach its folder
server_pids=()

stop_servers() {
	if [[ -f $scratch/postgres/data/postmaster.pid ]]; then
		postgres_run pg_ctl --pgdata data --mode immediate --silent stop || true
	fi
	if ((${#server_pids[@]})); then
		kill "${server_pids[@]}" 2>/dev/null || true
		wait "${server_pids[@]}" 2>/dev/null || true
	fi
	rm -rf "$scratch"
}
trap stop_servers EXIT

die() {
	echo "$0: $*" >&2
	exit 1
}

have() { command -v "$1" >/dev/null; }

# use_tool NAME COMMAND... runs COMMAND once, with $prefix as the folder to install into, and puts the result on PATH.
# The marker is written last, so an install that was interrupted is done again.
use_tool() {
	local prefix=$tools/$1
	shift
	if [[ ! -e $prefix/.installed ]]; then
		echo "installing $prefix" >&2
		rm -rf "$prefix"
		mkdir -p "$tools"
		"$@" >&2 || die "could not install $prefix"
		touch "$prefix/.installed"
	fi
	PATH=$prefix/bin:$PATH
}

conda_install() {
	have micromamba || die "micromamba is missing; it installs $* from conda-forge. Install it, or run 'go test ./...', which skips the tests whose tools are absent"
	micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"
}

go_install() { GOBIN=$prefix/bin go install "$1"; }

apt_install() {
	if ((EUID != 0)) || ! have apt-get; then
		die "$1 is missing, and installing it needs root and apt-get. Install it with your system's package manager"
	fi
	apt-get update -qq >&2
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$1" >&2 || die "could not install $1"
}

# apt_unpack PACKAGE PROGRAM takes one program out of a package whose installation would start a server.
apt_unpack() {
	have apt-get || die "$2 is missing, and there is no apt-get to fetch it with: put it on PATH"
	if ((EUID == 0)); then apt-get update -qq; fi
	(cd "$scratch" && apt-get download -qq "$1" && dpkg-deb --extract "$1"_*.deb "$1") &&
		install -D "$scratch/$1/usr/bin/$2" "$prefix/bin/$2"
}

use_linters() {
	use_tool golangci-lint-2.12.2 conda_install golangci-lint=2.12.2
	use_tool shellcheck-0.11.0 conda_install shellcheck=0.11.0
}

use_duckdb() { use_tool duckdb-1.5.1 conda_install duckdb-cli=1.5.1; }

use_deploy_tools() {
	use_tool kubernetes-1.34.3 conda_install kubernetes-server=1.34.3 kubernetes-client=1.34.3
	use_tool etcd-3.4.16 conda_install etcd=3.4.16
	use_tool helm-4.2.0 conda_install kubernetes-helm=4.2.0
	have promtool || use_tool promtool apt_unpack prometheus promtool
	have prometheus-pushgateway || use_tool pushgateway apt_unpack prometheus-pushgateway prometheus-pushgateway
	have buildah || apt_install buildah
}

listening() { (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# free_port stays below the range from which the kernel picks ports for the tests' own listeners.
free_port() {
	local port
	while port=$((20000 + RANDOM % 12000)) && listening "$port"; do :; done
	echo "$port"
}

# postgres_program NAME prints the path of a server program. Debian keeps them off PATH.
postgres_program() {
	local installed=(/usr/lib/postgresql/*/bin/"$1")
	command -v "$1" || command -v "${installed[0]}"
}

# postgres_run PROGRAM ARG... runs in the server's folder, and never as root, which PostgreSQL refuses.
postgres_run() (
	program=$(postgres_program "$1")
	shift
	cd "$scratch/postgres" || exit
	if ((EUID == 0)); then exec runuser -u postgres -- "$program" "$@"; fi
	exec "$program" "$@"
)

start_postgres() {
	postgres_program initdb >/dev/null || apt_install postgresql
	local port
	port=$(free_port)
	mkdir -m 700 "$scratch/postgres"
	if ((EUID == 0)); then chown postgres "$scratch/postgres"; fi
	postgres_run initdb --pgdata data --auth trust --username postgres --encoding UTF8 --locale C --no-sync >/dev/null
	postgres_run pg_ctl --pgdata data --log log --silent --wait start \
		--options "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories=''" ||
		die "PostgreSQL did not start: $(cat "$scratch/postgres/log")"
	export TEST_POSTGRES_URL="postgres://postgres@127.0.0.1:$port/postgres?sslmode=disable"
}

start_s3() {
	use_tool versitygw-v1.8.0 go_install github.com/versity/versitygw/cmd/versitygw@v1.8.0
	local port
	port=$(free_port)
	unset AWS_SESSION_TOKEN AWS_PROFILE
	export AWS_ACCESS_KEY_ID=odysync-test AWS_SECRET_ACCESS_KEY=odysync-test-secret AWS_REGION=us-east-1
	export AWS_EC2_METADATA_DISABLED=true TEST_S3_ENDPOINT="http://127.0.0.1:$port"
	mkdir -m 700 "$scratch/s3"
	versitygw --access "$AWS_ACCESS_KEY_ID" --secret "$AWS_SECRET_ACCESS_KEY" --port "127.0.0.1:$port" --quiet \
		posix "$scratch/s3" >"$scratch/s3.log" 2>&1 &
	server_pids+=($!)
	for _ in {1..300}; do
		if listening "$port"; then return; fi
		sleep 0.1
	done
	die "the S3 server did not start: $(cat "$scratch/s3.log")"
}
