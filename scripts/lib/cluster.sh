# shellcheck shell=bash
# A throwaway cluster under $SCRATCH, reachable only through a socket in a private folder.
# It runs the staged programs, as the caller or, since PostgreSQL refuses root, as nobody.

SERVER_USER=$EUID
BECOME_SERVER_USER=(setpriv)
if ((EUID == 0)); then
    SERVER_USER=nobody
    BECOME_SERVER_USER+=("--reuid=$SERVER_USER" "--regid=$(id -g "$SERVER_USER")" --clear-groups)
fi

# The shell's child: postgres itself, or SERVER_WRAPPER around it.
SERVER_JOB=

as_server_user() { "${BECOME_SERVER_USER[@]}" env -C / "$@"; }

# Makes a folder that only the server's user may enter, or hands over one that exists.
give_to_server_user() {
    mkdir -p "$1"
    chmod 700 "$1"
    ((EUID != 0)) || chown -R "$SERVER_USER:" "$1"
}

# psql for scripts: bare values, and the first error ends it.
sql() { psql -XAtq -v ON_ERROR_STOP=1 "$@"; }

create_cluster() {
    CLUSTER=$SCRATCH/cluster
    SERVER_LOG=$LOGS/server.log
    export PGHOST=$CLUSTER PGPORT=5432 PGUSER=postgres PGDATABASE=postgres PGCLIENTENCODING=UTF8
    give_to_server_user "$CLUSTER"
    as_server_user TZ=UTC LC_ALL=C initdb --pgdata="$CLUSTER/data" --username="$PGUSER" --auth=trust \
        --encoding=UTF8 --locale=C.UTF-8 --lc-messages=C --no-sync &> "$SERVER_LOG" ||
        die_with_server_log "initdb failed"
    : > "$SERVER_LOG"
    echo "include '$SCRATCH/start.conf'" >> "$CLUSTER/data/postgresql.conf"
}

# start_cluster [SETTING=VALUE...]: the settings hold for this start.
start_cluster() {
    launch_cluster "$@"
    await_cluster
}

launch_cluster() {
    local wrapper setting value
    # In a file, not on the command line, so that ALTER SYSTEM can still change them.
    for setting in listen_addresses= "unix_socket_directories=$PGHOST" "port=$PGPORT" fsync=off \
        shared_preload_libraries=pg_gpu ${PG_GPU_DEVICES:+"pg_gpu.devices=$PG_GPU_DEVICES"} "$@"; do
        value=${setting#*=}
        echo "${setting%%=*} = '${value//\'/\'\'}'"
    done > "$SCRATCH/start.conf"
    chmod a+r "$SCRATCH/start.conf"

    read -ra wrapper <<< "${SERVER_WRAPPER:-}"
    # The death signal ends the server even if this script is killed outright. Its own session keeps
    # Ctrl-C from starting a checkpoint of data that is about to be deleted.
    setsid "${BECOME_SERVER_USER[@]}" --pdeathsig QUIT env -C "$CLUSTER" "HOME=$CLUSTER" "TMPDIR=$CLUSTER" \
        "${wrapper[@]}" "$(command -v postgres)" -D "$CLUSTER/data" >> "$SERVER_LOG" 2>&1 &
    SERVER_JOB=$!
}

# Returns once the database "postgres" has the extension and every device is either ready or has failed.
await_cluster() {
    wait_for_server "accept connections" pg_isready -q
    sql -c 'SET client_min_messages = warning' -c 'CREATE EXTENSION IF NOT EXISTS pg_gpu' ||
        die_with_server_log "could not create the extension"
    wait_for_server "start its devices" devices_have_started
}

devices_have_started() {
    [[ $(sql -c "SELECT count(*) > 0 AND bool_and(state <> 'starting') FROM pg_stat_gpu") == t ]]
}

# wait_for_server WHAT COMMAND...
wait_for_server() {
    local limit=${START_TIMEOUT:-180} start=$SECONDS
    until "${@:2}"; do
        kill -0 "$SERVER_JOB" 2> /dev/null || die_with_server_log "the server exited before it could $1"
        ((SECONDS - start < limit)) || die_with_server_log "the server did not $1 within $limit seconds"
        sleep 0.1
    done
}

die_with_server_log() {
    tail -n 30 "$SERVER_LOG" >&2
    die "$1; the end of the server's log is above"
}

# Shuts down cleanly. Fails if the server, or SERVER_WRAPPER, does not exit with status 0.
stop_cluster() {
    local job=$SERVER_JOB
    as_server_user pg_ctl stop --silent --pgdata="$CLUSTER/data" --mode=fast --timeout=300 || return
    SERVER_JOB=
    wait "$job"
}

# Ends at once every server whose data is under $SCRATCH, those of interrupted tests included.
abort_clusters() {
    local file pid
    while IFS= read -r file; do
        # A stale file may name a process that is no longer this server.
        if read -r pid < "$file" && [[ $pid =~ ^[0-9]+$ ]] &&
            [[ $(as_server_user readlink "/proc/$pid/cwd") == "${file%/*}" ]]; then
            as_server_user pg_ctl stop --silent --pgdata="${file%/*}" --mode=immediate || true
        fi
    done < <(find "$SCRATCH" -name postmaster.pid 2> /dev/null)
    if [[ -n $SERVER_JOB ]]; then
        kill "$SERVER_JOB" 2> /dev/null || true
        wait "$SERVER_JOB" 2> /dev/null || true
    fi
}

device_names() {
    sql -c "SELECT string_agg(name || CASE state WHEN 'ready' THEN '' ELSE ' (' || state || ')' END,
                              ', ' ORDER BY device_id) FROM pg_stat_gpu"
}

# Says prominently, with the fix, when the machine has a card that the running server does not use.
# Fails only under REQUIRE_GPU=1, which also demands that there is a card.
check_gpu_in_use() {
    local fix
    [[ $(sql -c "SELECT count(*) FROM pg_stat_gpu WHERE kind = 'cuda' AND state = 'ready'") == 0 ]] || return 0
    if ! is_on "${REQUIRE_GPU:-}"; then
        has_gpu && [[ -z ${PG_GPU_DEVICES:-} ]] || return 0
    fi
    if ! has_gpu; then
        fix="This machine has no NVIDIA card. Run on one that has, or leave out REQUIRE_GPU."
    elif ! has_gpu_driver; then
        fix="The card has no driver. Install NVIDIA's until nvidia-smi works; a container needs --gpus all."
    elif ! is_on "${PREBUILT:-}" && ! find_nvcc > /dev/null; then
        fix="The build had no nvcc. Install the CUDA toolkit, 12 or later, and run again with NVCC=/path/to/nvcc."
    else
        fix="Check CUDA_VISIBLE_DEVICES, that user $SERVER_USER can run nvidia-smi, and that the driver is as new as nvcc."
    fi
    local log_lines
    mapfile -t log_lines < <(grep -iE 'gpu|cuda' "$SERVER_LOG" | grep -vF "$SCRATCH" | head -n 5)
    banner "THE GPU IS NOT IN USE. pg_gpu runs on: $(device_names)" "$fix" "${log_lines[@]}"
    ! is_on "${REQUIRE_GPU:-}"
}
