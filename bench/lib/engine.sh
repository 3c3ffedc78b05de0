# shellcheck shell=bash disable=SC2034
# Runs and times one query on one engine. An engine is a file of bench/engines that overrides some
# of the definitions below. Its functions see $PROCESS_LIMIT, the most processes that it may use.

# The stock engine that speed-ups are measured against. Engines without one supply the right answers.
BASELINE=
# Whether every run sends the whole table to the device, so that its share of the link is of interest.
STREAMS=false

# How many processes the engine uses, given the number asked for, which may be empty.
engine_processes() { echo "${1:-$(core_count)}"; }

# SQL that sets up the engine's connection.
engine_session() { true; }

# SQL that runs, untimed, before each run of a query.
engine_before_run() { true; }

# engine_explain OPTIONS QUERY
engine_explain() { { session_script && echo "EXPLAIN ($1) $2"; } | sql; }

# engine_run QUERY COUNT FOLDER: runs the query COUNT times on one connection. Writes the rows of
# run N to FOLDER/N, and prints each run's milliseconds as the client saw them.
engine_run() {
    local run
    {
        session_script
        for ((run = 1; run <= $2; run++)); do
            printf '%s\n' '\o /dev/null' "$(engine_before_run)" "\\o '$3/$run'" '\timing on' "$1" '\timing off'
        done
    } | LC_ALL=C sql -P 'null=\N' | awk '$1 == "Time:" { print $2 }'
}

session_script() {
    echo "SET max_parallel_workers_per_gather = $((PROCESS_LIMIT - 1));"
    engine_session
}

# use_engine NAME PROCESSES: takes on an engine's definitions. Call it in a subshell.
use_engine() {
    # shellcheck source=/dev/null
    source "bench/engines/$1.sh"
    PROCESS_LIMIT=$(engine_processes "$2")
}

# comparable QUERY FILE: the rows of an answer, sorted unless the query orders them.
comparable() {
    if [[ ${1^^} == *'ORDER BY'* ]]; then cat "$2"; else LC_ALL=C sort "$2"; fi
}

# same_answers QUERY REFERENCE FILE...
same_answers() {
    local file
    for file in "${@:3}"; do
        diff <(comparable "$1" "$2") <(comparable "$1" "$file") > "$SCRATCH/answer.diff" && continue
        head -n 20 "$SCRATCH/answer.diff" >&2
        return 1
    done
}
