# shellcheck shell=bash disable=SC2034
# Runs and times one query on one engine. An engine is a file of bench/engines that overrides some
# of the definitions below. Its functions see $PROCESS_LIMIT, the most processes that it may use.

# The engines that speed-ups are measured against. Engines without one supply the right answers.
BASELINES=
# Timed runs of each query, unless RUNS says otherwise.
ENGINE_RUNS=5
# Whether its plans should have a Gpu node.
USES_DEVICE=false
# Whether every run sends the whole table to the device, so that its share of the link is of interest.
STREAMS=false
# Whether its timed runs should stream nothing.
RESIDENT=false

# Says why not, and fails, if the engine cannot run here.
engine_is_available() { true; }

# engine_prepare DATASET: comes before the data set's queries, in every phase.
engine_prepare() { true; }

# engine_query DATASET NAME: the query in the engine's dialect.
engine_query() { query_text "$1" "$2"; }

# How many processes the engine uses, given the number asked for, which may be empty.
engine_processes() { echo "${1:-$(core_count)}"; }

# How many of them a plan uses. It reads the plan.
engine_planned_processes() { awk '/Workers Planned:/ && $NF > most { most = $NF } END { print most + 1 }'; }

# SQL that sets up the engine's connection.
engine_session() { true; }

# SQL that runs, untimed, before each run of a query.
engine_before_run() { true; }

# Filters an answer, and the one that it is compared with, down to what must be equal.
engine_normalize() { cat; }

# engine_explain OPTIONS QUERY
engine_explain() { { session_script && echo "EXPLAIN ($1) $2"; } | sql; }

# engine_run QUERY COUNT FOLDER: runs the query COUNT times on one connection. Writes the rows of
# run N to FOLDER/N, and prints each run's milliseconds as the client saw them.
engine_run() {
    local run before
    before=$(engine_before_run)
    {
        session_script
        for ((run = 1; run <= $2; run++)); do
            printf '%s\n' '\o /dev/null' "$before"
            timed_script "$1" "$3/$run"
        done
    } | run_timed_script
}

session_script() {
    echo "SET max_parallel_workers_per_gather = $((PROCESS_LIMIT - 1));"
    echo "SET statement_timeout = '${QUERY_TIMEOUT:-600}s';"
    engine_session
}

# timed_script QUERY FILE
timed_script() { printf '%s\n' "\\o '$2'" '\timing on' "$1" '\timing off'; }

# Reads the whole script first, since psql may quit before its end.
run_timed_script() {
    cat > "$SCRATCH/timed.sql"
    LC_ALL=C sql -P 'null=\N' -f "$SCRATCH/timed.sql" | awk '$1 == "Time:" { print $2 }'
}

# use_engine NAME PROCESSES: takes on an engine's definitions. Call it in a subshell.
use_engine() {
    # shellcheck source=/dev/null
    source "bench/engines/$1.sh"
    PROCESS_LIMIT=$(engine_processes "$2")
}

# comparable QUERY FILE: the rows of an answer, sorted unless the query orders them.
comparable() {
    engine_normalize < "$2" | if [[ ${1^^} == *'ORDER BY'* ]]; then cat; else LC_ALL=C sort; fi
}

# same_answers QUERY REFERENCE FILE...
same_answers() {
    local file checked=$2
    for file in "${@:3}"; do
        [[ $(< "$file") != "$(< "$checked")" ]] || continue
        checked=$file
        diff <(comparable "$1" "$2") <(comparable "$1" "$file") > "$SCRATCH/answer.diff" && continue
        head -n 20 "$SCRATCH/answer.diff" >&2
        return 1
    done
}
