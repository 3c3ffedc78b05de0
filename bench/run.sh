#!/usr/bin/env bash
# make bench: loads the data sets into a throwaway cluster once, then runs each phase on them. A result is printed
# and kept as it comes, and a phase that fails does not stop the next. docs/benchmark.md has the variables and the method.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../scripts/lib/common.sh"
source bench/lib/settings.sh
source bench/lib/dataset.sh
source bench/lib/engine.sh
source bench/lib/server.sh
source bench/lib/results.sh
source bench/lib/measure.sh
source bench/lib/phase.sh
source bench/lib/copies.sh
source bench/lib/side_servers.sh
source bench/lib/turns.sh
source bench/lib/writers.sh

declare -A rows_of=()
datasets=()
megabytes=0
running_server=

choose_datasets() {
    local wanted needed name
    read -ra wanted <<< "$(list_setting DATASETS "lineitem flights events")"
    require_among DATASETS "$all_datasets" "${wanted[@]}"
    needed=$(for name in "${phases[@]}"; do in_phase "$name" phase_datasets "$all_datasets"; done)
    for name in "${wanted[@]}"; do
        contains "$name" "$needed" || continue
        rows_of[$name]=$(in_dataset "$name" dataset_rows)
        require_count "the number of rows of $name" "${rows_of[$name]}"
        if in_dataset "$name" dataset_fetch; then
            datasets+=("$name")
            megabytes=$((megabytes + $(in_dataset "$name" dataset_megabytes "${rows_of[$name]}")))
        else
            banner "Skipping the data set $name: its data could not be had, for the reason above."
        fi
    done
    ((${#datasets[@]} > 0)) || die "there is nothing to measure" "See whether QUERIES and DATASETS agree."
}

# Keeps the phases that have data, and makes room for what they add, so that they can share one server.
fit_phases() {
    local name kept=()
    for name in "${phases[@]}"; do
        [[ -n $(in_phase "$name" phase_datasets "${datasets[*]}") ]] || continue
        kept+=("$name")
        megabytes=$((megabytes + $(in_phase "$name" phase_megabytes)))
    done
    phases=("${kept[@]}")
}

# Prints what the current phase wants of the server, on two lines: its wrapper, and its settings.
wanted_server() {
    setting SERVER_WRAPPER
    echo "$(setting SHARED_BUFFERS "$(buffers_for "$megabytes")") $(setting SERVER_SETTINGS)"
}

# launch_server WANTED: does nothing if the server already runs so.
launch_server() {
    local settings
    if [[ -n $SERVER_JOB ]] && kill -0 "$SERVER_JOB" 2> /dev/null; then
        [[ $1 != "$running_server" ]] || return 0
        stop_cluster || abort_clusters
    fi
    running_server=$1
    read -ra settings <<< "${1#*$'\n'}"
    SERVER_WRAPPER=${1%%$'\n'*} launch_measured_server "${settings[@]}"
}

# attempt NAME COMMAND...: a failure is recorded, and the run goes on. Under "if" or "||", errexit would be off.
attempt() {
    local status
    set +e
    (
        set -e
        "${@:2}"
    )
    status=$?
    set -e
    ((status == 0)) || record_failure "$1"
}

export LC_ALL=C
all_datasets=$(basename -a bench/datasets/* | tr '\n' ' ')
names=$(ordered_phases)
read -ra phases <<< "$names"
for name in "${phases[@]}"; do
    in_phase "$name" check_phase
done
: "${LOG_DIR:=$BUILD/bench}"

make_scratch
join_turns
begin_results
choose_datasets
fit_phases
need_build_tools
prepare_machine
build all
stage_postgres
create_cluster

launch_server "$(wanted_server)"
await_cluster
check_gpu_in_use
for name in "${datasets[@]}"; do
    load_dataset "$name" "${rows_of[$name]}"
done
for name in "${phases[@]}"; do
    step "Phase $name, $SECONDS s into the run"
    launch_server "$(in_phase "$name" wanted_server)"
    attempt "$name" in_phase "$name" run_phase
done

echo
cat "$REPORT"
step "Done in $SECONDS s. The results, the report and the logs are in $LOG_DIR"
[[ -z $(failures) ]] || die "wrong answers or errors: $(failures)"
