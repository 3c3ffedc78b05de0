// The kernels that index the built side of a join by its codes.
#pragma once

#include "kernels/base/pace.h"
#include "kernels/tables/key_index.h"

namespace pg_gpu {

// The index's marks and buckets must be zero.
struct BuildIndexTask {
    static constexpr const char* kName = "build_index";

    KeyIndex index;
    Plane tags;  // of the codes, none of which is undecided
    uint32_t rows;
    uint64_t* has_duplicates;
};

// Returns false if another row has the code.
PORTABLE bool enter_code(const KeyIndex& index, int64_t code, uint32_t row) {
    if (index.set.span != 0) {
        if (!index.set.marks.set(index.set.offset_of(code))) return false;
        if (index.rows != nullptr) index.rows[index.set.offset_of(code)] = row;
    }
    if (index.buckets == nullptr) return true;
    const uint64_t hash = index.hash_of(code);
    for (auto place = static_cast<uint32_t>(hash);; ++place) {
        uint64_t* bucket = &index.buckets[place & index.bucket_mask];
        uint64_t found = atomic::peek(bucket);
        if (found == 0) found = atomic::compare_and_swap<kPooled>(bucket, uint64_t{0}, hash >> 32 << 32 | (row + 1));
        if (found == 0 || index.holds(found, hash, code)) return found == 0;
    }
}

PORTABLE void run_kernel(const BuildIndexTask& task, const Pacing& pacing, Worker worker) {
    bool has_duplicates = false;
    for_each_row(pacing, worker, task.rows, [&](uint32_t row) {
        if ((task.tags[row] & kStateMask) == 0) has_duplicates |= !enter_code(task.index, task.index.codes[row], row);
    });
    if (warp::any(has_duplicates) && warp::lane() == 0) atomic::write(task.has_duplicates, uint64_t{1});
}

// The built rows, with those of each code together. A run belongs to the row that stands for its code in the index.
struct CodeRuns {
    uint32_t* firsts;  // of each row's run, and then the end of the last
    uint32_t* rows;
};

// It runs twice. First it counts each run's rows in `firsts`; when a prefix sum has placed the runs, it lists them.
struct ListRunsTask {
    static constexpr const char* kName = "list_runs";

    KeyIndex index;
    Plane tags;
    uint32_t rows;
    CodeRuns runs;
    uint32_t* ranks;  // of each row in its run
    bool are_placed;
};

PORTABLE void run_kernel(const ListRunsTask& task, const Pacing& pacing, Worker worker) {
    for_each_row(pacing, worker, task.rows, [&](uint32_t row) {
        if ((task.tags[row] & kStateMask) != 0) return;
        uint32_t* first = &task.runs.firsts[task.index.find(task.index.codes[row])];
        if (task.are_placed) {
            task.runs.rows[*first + task.ranks[row]] = row;
        } else {
            task.ranks[row] = atomic::add<kPooled>(first, 1);
        }
    });
}

}  // namespace pg_gpu
