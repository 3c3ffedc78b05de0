#!/usr/bin/env bash
# Draws a run's times as an SVG chart, on standard output: bench/chart.sh RESULTS [PHASE [TABLE]]

set -euo pipefail

if (($# < 1 || $# > 3)); then
    echo "usage: $0 results.tsv [PHASE [TABLE]] > chart.svg" >&2
    exit 2
fi
LC_ALL=C awk -v "phase=${2:-warm}" -v "table=${3:-lineitem}" -f "$(dirname "$0")/chart.awk" < "$1"
