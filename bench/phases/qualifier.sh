# shellcheck shell=bash
# q6's clauses with only a count after them, so that the kernel time is an upper bound on the qualifier's.

: "${QUALIFIER_QUERIES:=q6_clauses}" "${QUALIFIER_ENGINES:=stock gpu_resident}"
