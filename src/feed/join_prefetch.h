// Brings the parts of a hash join's table that the scan's next rows will probe into the processor's cache. A probe of
// a large table mostly waits for memory, and only a scan that holds its rows as columns can see ahead.
// It changes no result: a wrong guess wastes a fetch.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/execnodes.h"
}

namespace pg_gpu {

class JoinPrefetch {
public:
    // How many rows lie between the fetches of a key's bucket, its first tuple, its second, and its probe.
    static constexpr uint32_t kStep = 4;
    static constexpr uint32_t kRowsAhead = 3 * kStep;

    // Null unless the join is on one column of the scan, of a built-in type that is stored as an integer.
    static JoinPrefetch* offer(const HashJoinState* join, const List* scan_targets);

    JoinPrefetch(const HashJoinState* join, AttrNumber attribute, Oid hash_function);

    [[nodiscard]] AttrNumber attribute() const { return attribute_; }
    // Called once a row, with the key of the row that is kRowsAhead later.
    void expect(Datum key);

private:
    const HashJoinState* join_;
    AttrNumber attribute_;
    FmgrInfo hash_function_{};
    std::array<uint32_t, 4 * kStep> hashes_{};
    uint32_t count_ = 0;
};

}  // namespace pg_gpu
