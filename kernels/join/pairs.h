// The kernels that list a join's pairs of rows, when a row may have several matches.
#pragma once

#include "kernels/join/build.h"

namespace pg_gpu {

struct Matches {
    CodeRuns runs;
    Plane owners;      // for each row of the side that looks, the built row whose run it matches
    uint32_t rows;     // of that side
    uint32_t* firsts;  // of each one's pairs; before the prefix sum, their number
};

struct CountPairsTask {
    static constexpr const char* kName = "count_pairs";

    Matches matches;
};

PORTABLE void run_kernel(const CountPairsTask& task, const Pacing& pacing, Worker worker) {
    const Matches& matches = task.matches;
    for_each_row(pacing, worker, matches.rows, [&](uint32_t row) {
        const uint32_t* run = matches.runs.firsts + matches.owners[row];
        matches.firsts[row] = run[1] - run[0];
    });
}

struct ListPairsTask {
    static constexpr const char* kName = "list_pairs";

    Matches matches;
    uint32_t pairs;
    uint32_t* looking_rows;
    uint32_t* built_rows;
};

// A lane takes a pair, so that a key with many matches is no burden to any one warp. Every row has a pair, which bounds
// how far a lane's row can be from that of its last pair.
PORTABLE void run_kernel(const ListPairsTask& task, const Pacing& pacing, Worker worker) {
    const Matches& matches = task.matches;
    for_each_item(pacing, worker, divide_up(task.pairs, kItemRows), [&](uint32_t item) {
        uint32_t row = 0;
        uint32_t reach = matches.rows;
        const uint32_t end = lesser((item + 1) * kItemRows, task.pairs);
        for (uint32_t pair = item * kItemRows + warp::lane(); pair < end; pair += warp::kLanes) {
            row += last_at_most(reach, [&](uint32_t ahead) { return matches.firsts[row + ahead] <= pair; });
            reach = lesser(warp::kLanes + 1, matches.rows - row);
            task.looking_rows[pair] = row;
            task.built_rows[pair] =
                matches.runs.rows[matches.runs.firsts[matches.owners[row]] + pair - matches.firsts[row]];
        }
    });
}

}  // namespace pg_gpu
