# shellcheck shell=bash disable=SC2154
# Keeps results. Each is appended to results.tsv, and report.md is remade from that, so both are whole however the
# run ends. A line is a kind, the phase, and then:
#
#   note     text
#   table    name, rows, bytes, host-to-device GB/s or nothing
#   time     table, engine, process limit, baselines, whether it streams, query, ms, status, kernel ms or nothing
#   figure   name, value
#   failure  what failed

begin_results() {
    RESULTS=$LOGS/results.tsv
    REPORT=$LOGS/report.md
    rm -f "$LOGS/explain.txt"
    : > "$RESULTS"
    : > "$REPORT"
}

# record KIND FIELD...
record() {
    local IFS=$'\t'
    echo "$1$IFS${phase:-$2}$IFS${*:2}" >> "$RESULTS"
    awk -f bench/report.awk "$RESULTS" > "$REPORT.new"
    mv "$REPORT.new" "$REPORT"
}

record_note() { record note "$*"; }

# record_figure NAME VALUE
record_figure() {
    printf '%-62s %s\n' "$1" "$2"
    record figure "$1" "$2"
}

# record_failure WHAT: outside a phase, WHAT is the phase.
record_failure() {
    echo "FAILED: $1"
    record failure "$1"
}

failures() { awk -F '\t' '$1 == "failure" { print $3 }' "$RESULTS" | xargs; }

# recorded_ms TABLE ENGINE QUERY: the current phase's time. Fails if there is none to trust.
recorded_ms() {
    awk -F '\t' -v "key=$phase $*" '
        $1 == "time" && $2 " " $3 " " $4 " " $8 == key && $10 != "wrong" && $10 != "error" { ms = $9 }
        END { if (ms == "") exit 1; print ms }' "$RESULTS"
}

# record_plan TITLE FILE
record_plan() {
    ! is_on "${EXPLAIN:-}" || printf '== %s: %s\n%s\n\n' "$phase" "$1" "$(< "$2")" >> "$LOGS/explain.txt"
}

# These read a number a line.
median() { sort -g | awk '{ v[NR] = $1 } END { printf "%.3f\n", (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'; }
lowest() { sort -g | sed -n 1p; }
highest() { sort -g | tail -n 1; }

# calculate FORMAT EXPRESSIONS
calculate() { awk "BEGIN { printf \"$1\\n\", $2 }"; }
