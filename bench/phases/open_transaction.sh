# shellcheck shell=bash
# A query each second beside the updates, while an older writing transaction stays open.

writer_phase needle,q6 15

transaction_is_open() {
    [[ $(sql -c "SELECT count(backend_xid) FROM pg_stat_activity WHERE application_name = 'writer'") != 0 ]]
}

start_transaction_and_updates() {
    start_writer bench/pgbench/open_transaction.sql
    wait_for_server "open the transaction" transaction_is_open
    start_updates
}

phase_measure() { beside_writers start_transaction_and_updates measure_series; }
