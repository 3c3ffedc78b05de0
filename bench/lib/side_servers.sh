# shellcheck shell=bash
# More servers, for a phase that needs them beside the main one. They end with the run at the latest.

# start_side_server NAME [SETTING=VALUE...]: its socket is in $SCRATCH/NAME. It preloads nothing unless told to.
start_side_server() {
    local folder=$SCRATCH/$1 setting
    give_to_server_user "$folder"
    as_server_user initdb "--pgdata=$folder/data" "--username=$PGUSER" --auth=trust --encoding=UTF8 --locale=C.UTF-8 --no-sync > /dev/null
    for setting in listen_addresses= "unix_socket_directories=$folder" fsync=off synchronous_commit=off full_page_writes=off \
        autovacuum=off checkpoint_timeout=1d max_wal_size=16GB "${@:2}"; do
        echo "${setting%%=*} = '${setting#*=}'"
    done >> "$folder/data/postgresql.conf"
    as_server_user pg_ctl start --silent "--pgdata=$folder/data" "--log=$folder/server.log"
}

# start_side_gpu_server NAME [SETTING=VALUE...]: the same, with the extension and its devices started.
start_side_gpu_server() {
    start_side_server "$1" shared_preload_libraries=pg_gpu ${PG_GPU_DEVICES:+"pg_gpu.devices=$PG_GPU_DEVICES"} "${@:2}"
    sql -h "$SCRATCH/$1" -c 'CREATE EXTENSION pg_gpu' -c 'SELECT FROM gpu_info()' > /dev/null
}

remove_side_server() {
    as_server_user pg_ctl stop --silent "--pgdata=$SCRATCH/$1/data" --mode=immediate
    rm -rf "${SCRATCH:?}/$1"
}

# process_tree PID: it and its descendants, one a line.
process_tree() {
    local child
    echo "$1"
    while IFS=/ read -r _ _ child _; do
        process_tree "$child"
    done < <(grep -lsx "PPid:.$1" /proc/[0-9]*/status)
}

# side_server_processes NAME
side_server_processes() { process_tree "$(head -n 1 "$SCRATCH/$1/data/postmaster.pid")"; }

# pin_side_server NAME CORES: its later backends inherit them. An earlier one may be ending.
pin_side_server() {
    local pid
    for pid in $(side_server_processes "$1"); do
        taskset --all-tasks -cp "$2" "$pid" &> /dev/null || [[ ! -d /proc/$pid ]]
    done
}
