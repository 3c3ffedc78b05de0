# shellcheck shell=bash disable=SC2034
# Three million US flights of 2001, from the npm package vega-datasets. They are converted once to
# compressed CSV, FLIGHTS_FILE, which is all that a machine without a network needs.

BYTES_PER_ROW=65
FLIGHTS_PACKAGE=vega-datasets@3.2.1
FLIGHTS_PARQUET=package/data/flights-3m.parquet
: "${FLIGHTS_FILE:=$BUILD/data/flights-3m.csv.bz2}"

dataset_rows() { min "${FLIGHTS_ROWS:-3000000}" 3000000; }

flights_csv() {
    case $FLIGHTS_FILE in
        *.bz2) bzip2 -dc ;;
        *.gz) gzip -dc ;;
        *.xz) xz -dc ;;
        *) cat ;;
    esac < "$FLIGHTS_FILE"
}

dataset_fetch() {
    local folder=$SCRATCH/flights duckdb=${DUCKDB:-duckdb} program
    [[ ! -r $FLIGHTS_FILE ]] || return 0
    if [[ $FLIGHTS_FILE != *.bz2 ]]; then
        echo "$FLIGHTS_FILE does not exist" >&2
        return 1
    fi
    for program in npm "$duckdb" bzip2; do
        has_command "$program" && continue
        echo "$FLIGHTS_FILE does not exist, and making it needs $program (see docs/benchmark.md)" >&2
        return 1
    done
    step "Downloading $FLIGHTS_PACKAGE with npm to make $FLIGHTS_FILE"
    mkdir -p "$folder" "$(dirname "$FLIGHTS_FILE")" &&
        env -C "$folder" npm pack --loglevel=error --fetch-retries=0 "$FLIGHTS_PACKAGE" > /dev/null &&
        tar -C "$folder" -xzf "$folder"/*.tgz "$FLIGHTS_PARQUET" &&
        "$duckdb" -c "COPY (SELECT date, delay, distance, origin, destination FROM '$folder/$FLIGHTS_PARQUET')
                      TO '$folder/flights.csv' (HEADER false)" &&
        bzip2 "$folder/flights.csv" &&
        mv "$folder/flights.csv.bz2" "$FLIGHTS_FILE"
}

# One COPY, which keeps the rows in their order of time.
dataset_load() {
    flights_csv | awk -v rows="$1" 'NR <= rows' | sql -c 'COPY flights FROM STDIN (FORMAT csv)'
}
