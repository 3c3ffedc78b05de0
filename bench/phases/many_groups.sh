# shellcheck shell=bash
# 200,000 groups, with the work_mem that stock needs to hold them without spilling.

: "${MANY_GROUPS_QUERIES:=by_part}" "${MANY_GROUPS_ENGINES:=stock gpu_resident}"
: "${MANY_GROUPS_SESSION_SETTINGS:=work_mem=128MB}"
