#!/usr/bin/env bash
# make test-upstream: runs PostgreSQL's own regression and isolation suites with pg_gpu forced on, then SQLsmith on the
# database that they leave. It takes the variables of scripts/test.sh that concern the server, and these:
#
#   SUITES            some of: regress isolation sqlsmith. The last needs the first
#   PG_SOURCE         the source tree of the server's version; by default Debian's source package is fetched
#   SQLSMITH_QUERIES  how many random queries to run (100000)
#   SQLSMITH_SEED     their seed (1)

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"
# shellcheck source=scripts/lib/source.sh
source scripts/lib/source.sh

ALL_SUITES=(regress isolation sqlsmith)
read -ra suites <<< "${SUITES:-${ALL_SUITES[*]}}"
: "${SQLSMITH_QUERIES:=100000}" "${SQLSMITH_SEED:=1}"
passed=0
failures=()

wants() { contains "$1" "${suites[@]}"; }

find_source() {
    local beside_server version source_version
    version=$("$PG_CONFIG" --version | awk '{ print $2 }')
    beside_server=$("$PG_CONFIG" --bindir)/../source
    [[ -n ${PG_SOURCE:-} || ! -d $beside_server/src/test ]] || PG_SOURCE=$beside_server
    [[ -n ${PG_SOURCE:-} ]] || fetch_source "$version"
    [[ -d $PG_SOURCE/src/test/regress ]] || die "$PG_SOURCE is not a PostgreSQL source tree"
    source_version=$(sed -n "s/^PACKAGE_VERSION='\(.*\)'/\1/p" "$PG_SOURCE/configure")
    [[ $source_version == "$version" ]] ||
        banner "The tests are those of PostgreSQL $source_version, so $version may fail some of them by itself." \
            "Set PG_SOURCE, or use a server that scripts/checked-server.sh built."
}

# The server reads the suites' data and libraries, and writes beside their results.
prepare_suites() {
    local file
    WORK=$SCRATCH/upstream
    mkdir -p "$WORK"/{lib,output/regress,output/isolation}
    cp -r "$PG_SOURCE"/src/test/{regress,isolation} "$WORK"
    for file in src/test/regress/regress contrib/spi/autoinc contrib/spi/refint; do
        gcc -w -shared -fPIC -O1 -D_GNU_SOURCE -DREFINT_VERBOSE -I "$("$PG_CONFIG" --includedir-server)" \
            -idirafter "$("$PG_CONFIG" --includedir)" -idirafter src/compat -o "$WORK/lib/${file##*/}.so" "$PG_SOURCE/$file.c"
    done
    give_to_server_user "$WORK"
}

counter() { sql -c "SELECT sum($1) FROM pg_stat_gpu"; }

# run_schedule SUITE DRIVER SCHEDULE: the driver's own verdict is ignored, since plans are bound to differ.
run_schedule() {
    local suite=$1 drivers verdict
    drivers=$(dirname "$("$PG_CONFIG" --pgxs)")/../test
    as_server_user "$drivers/$suite/$2" "--bindir=$(dirname "$(command -v psql)")" "--inputdir=$WORK/$suite" \
        "--outputdir=$WORK/output/$suite" "--dlpath=$WORK/lib" "--schedule=$WORK/$suite/$3" --load-extension=pg_gpu \
        --max-connections=4 &> "$LOGS/$suite.log" || true
    [[ -z ${LOG_DIR:-} ]] || cp -rT "$WORK/output/$suite/results" "$LOGS/$suite"
    perl test/upstream/compare.pl "$WORK/$suite/$3" "$WORK/output/$suite/results" > "$SCRATCH/verdicts"
    grep -v '^same: ' "$SCRATCH/verdicts" || true
    passed=$((passed + $(grep -cE '^(same|known): ' "$SCRATCH/verdicts")))
    while read -r verdict; do
        failures+=("$suite/$verdict")
    done < <(sed -n 's/^different: //p' "$SCRATCH/verdicts")
}

suite_regress() { run_schedule regress pg_regress parallel_schedule; }

suite_isolation() { run_schedule isolation pg_isolation_regress isolation_schedule; }

# Its role may read and write every table. It is no superuser, or random calls could end sessions and write files.
suite_sqlsmith() {
    local jobs job pids=() status=0
    jobs=$(core_count)
    sql -d regression -c 'CREATE ROLE smith LOGIN IN ROLE pg_read_all_data, pg_write_all_data BYPASSRLS'
    for ((job = 0; job < jobs; job++)); do
        sqlsmith "--target=user=smith dbname=regression" --exclude-catalog "--seed=$((SQLSMITH_SEED * 1000 + job))" \
            "--max-queries=$(((SQLSMITH_QUERIES + job) / jobs))" &> "$LOGS/sqlsmith-$job.log" &
        pids+=($!)
    done
    for job in "${pids[@]}"; do
        wait "$job" || status=$?
    done
    if ((status == 0)); then passed=$((passed + 1)); else failures+=("sqlsmith (exit status $status)"); fi
}

check_health() {
    local crashes
    crashes=$(grep -E 'TRAP:|PANIC:|terminated by signal|pg_gpu: .*(failed|ended)' "$SERVER_LOG") || return 0
    head -n 10 <<< "$crashes"
    failures+=("server (a process crashed)")
}

for suite in "${suites[@]}"; do
    contains "$suite" "${ALL_SUITES[@]}" || die "there is no suite '$suite'" "SUITES takes: ${ALL_SUITES[*]}"
done
! wants sqlsmith || wants regress || die "sqlsmith runs on the database that regress leaves" "Name both in SUITES."
require_count SQLSMITH_QUERIES "$SQLSMITH_QUERIES"
require_count SQLSMITH_SEED "$SQLSMITH_SEED"

make_scratch
need_build_tools
need_command gcc gcc
need_command perl perl
need_command bzip2 bzip2
! wants sqlsmith || need_command sqlsmith sqlsmith
prepare_machine
find_source
build all
stage_postgres
prepare_suites
create_cluster
start_cluster pg_gpu.force=on max_prepared_transactions=10 max_worker_processes=10
step "Testing $(postgres --version) on: $(device_names)"
check_gpu_in_use || failures+=("REQUIRE_GPU")

for suite in "${ALL_SUITES[@]}"; do
    wants "$suite" || continue
    step "Suite: $suite"
    before=$(counter scans)
    "suite_$suite"
    scans=$(($(counter scans) - before))
    echo "$scans scans were offloaded"
    ((scans > 0)) || failures+=("$suite (nothing was offloaded)")
done
stop_cluster || failures+=("server (did not exit cleanly)")
check_health

echo
((${#failures[@]} == 0)) || printf 'FAILED: %s\n' "${failures[@]}"
echo "$passed passed, ${#failures[@]} failed"
((${#failures[@]} == 0))
