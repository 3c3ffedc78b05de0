# shellcheck shell=bash disable=SC2034
# Makes other tables of lineitem's rows. Each is a "lineitem" in a schema of its own, so the same queries run on it.

# page_ranges PAGES: conditions that divide so many pages of a table among the cores, one a line.
page_ranges() {
    local first size=$(($1 / ($(core_count) * 2) + 1))
    for ((first = 0; first < $1; first += size)); do
        echo "ctid >= '($first,0)' AND ctid < '($((first + size < $1 ? first + size : $1)),0)'"
    done
}

# fill_copy SCHEMA PAGES: inserts the rows of lineitem's first pages, and prepares the table as load_dataset would.
fill_copy() {
    local start=$SECONDS
    page_ranges "$2" | sed "s/^/SET enable_seqscan = off; INSERT INTO $1.lineitem SELECT * FROM lineitem WHERE /" |
        sql_on_all_cores
    sql -c "SELECT 'VACUUM ANALYZE ' || string_agg(name, ', ')
            FROM (SELECT oid::regclass::text AS name, row_number() OVER () AS number FROM pg_class
                  WHERE relnamespace = '$1'::regnamespace AND relkind = 'r') tables
            GROUP BY number % $(core_count)" | sql_on_all_cores
    sql -c CHECKPOINT
    echo "    $1.lineitem filled and vacuumed in $((SECONDS - start)) s"
}

# in_schema SCHEMA COMMAND...
in_schema() (
    SCHEMA=$1
    export PGOPTIONS="${PGOPTIONS:-} -c search_path=$1,public"
    "${@:2}"
)

drop_copy() { sql -c 'SET client_min_messages = warning' -c "DROP SCHEMA $1 CASCADE"; }

lineitem_megabytes() { in_dataset lineitem dataset_megabytes "$1"; }
