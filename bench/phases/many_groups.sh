# shellcheck shell=bash
# 200,000 groups, with the work_mem that stock needs to hold them without spilling.

: "${MANY_GROUPS_QUERIES:=by_part}" "${MANY_GROUPS_ENGINES:=stock gpu_resident}"
: "${MANY_GROUPS_SESSION_SETTINGS:=work_mem=128MB}"

# With so many groups, the planner chooses the device only for columns that are resident, so the query cannot fill the
# cache by itself.
phase_measure() {
    sql -c "SELECT gpu_cache_load('lineitem', '{l_partkey, l_quantity}')" > /dev/null
    measure_engines
}
