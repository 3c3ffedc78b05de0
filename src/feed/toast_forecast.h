// How many TOASTed bytes a table's next pages are expected to have, and so how the chunks that keep them are cut.
//
// Looking for such values means reading every tuple on the host, so it is done only while some are expected. Otherwise
// the device tells if it meets one, and the chunk is fed again.
#pragma once

#include "src/feed/detoaster.h"
#include "src/feed/tuple_layout.h"

extern "C" {
#include "utils/relcache.h"
}

namespace pg_gpu {

// The size of a table's TOAST table, as a multiple of its own.
double toast_for_each_page(Relation relation);

class ToastForecast {
public:
    void enter(Relation relation, const TupleLayout& layout);
    void expect_some() { page_bytes_ = std::max(page_bytes_, 1.0); }
    // From a chunk that had room, and has taken so many pages.
    void learn(const Detoaster& chunk, size_t pages);

    [[nodiscard]] Detoaster::Room room() const;
    // For a few chunks, so that the processes of a parallel scan share the work evenly.
    [[nodiscard]] uint32_t pages_to_take(bool may_stop_early) const;

private:
    double page_bytes_ = 0;
    size_t next_page_bytes_ = 0;  // if a chunk has refused that page for them
    size_t pages_ = 0;            // so far
};

}  // namespace pg_gpu
