# shellcheck shell=bash
# A query each second, beside UPDATE_RATE random single-row updates a second.

writer_phase needle 60

phase_measure() { beside_writers start_updates measure_series; }
