# shellcheck shell=bash
# Starts the servers of scripts/test and scripts/bench:
#
#   start_postgres  exports TEST_POSTGRES_URL
#   start_s3        exports TEST_S3_ENDPOINT and the AWS_* variables that go with it
#
# Each returns 1 if its server cannot be installed. They listen on 127.0.0.1 and stop when the shell exits.
# This file owns the EXIT trap: put scratch files under $scratch, which goes with the servers.

source scripts/tools.sh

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

listening() { (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# free_port stays below the range from which the kernel picks ports for the tests' own listeners.
free_port() {
	local port
	while port=$((20000 + RANDOM % 12000)) && listening "$port"; do :; done
	echo "$port"
}

# postgres_run PROGRAM ARG... runs in the server's folder, and never as root, which PostgreSQL refuses.
postgres_run() (
	program=$(command -v "$1")
	shift
	cd "$scratch/postgres" || exit
	if ((EUID == 0)); then exec runuser -u postgres -- "$program" "$@"; fi
	exec "$program" "$@"
)

start_postgres() {
	local debian=(/usr/lib/postgresql/*/bin) # Debian keeps the server's programs off PATH
	have initdb || [[ -x ${debian[0]}/initdb ]] || apt_install postgresql >&2 || true
	debian=(/usr/lib/postgresql/*/bin)
	PATH=$PATH:${debian[0]}
	have initdb || leave_out 'the PostgreSQL destination' 'initdb is missing; Debian has it in postgresql' || return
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
	tool versitygw 'the S3 destinations' go github.com/versity/versitygw/cmd/versitygw@v1.8.0 || return
	local port
	port=$(free_port)
	unset AWS_SESSION_TOKEN AWS_PROFILE
	export AWS_ACCESS_KEY_ID=odysync-test AWS_SECRET_ACCESS_KEY=odysync-test-secret AWS_REGION=us-east-1
	export AWS_EC2_METADATA_DISABLED=true TEST_S3_ENDPOINT="http://127.0.0.1:$port"
	mkdir -m 700 "$scratch/s3" "$scratch/s3-versions"
	versitygw --access "$AWS_ACCESS_KEY_ID" --secret "$AWS_SECRET_ACCESS_KEY" --port "127.0.0.1:$port" --quiet \
		posix --versioning-dir "$scratch/s3-versions" "$scratch/s3" >"$scratch/s3.log" 2>&1 &
	server_pids+=($!)
	for _ in {1..300}; do
		if listening "$port"; then return; fi
		sleep 0.1
	done
	die "the S3 server did not start: $(cat "$scratch/s3.log")"
}
