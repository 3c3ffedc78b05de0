#include "src/executor/index_filter.h"

extern "C" {
#include "executor/executor.h"
#include "nodes/tidbitmap.h"
}

namespace pg_gpu {

IndexFilter::IndexFilter(PlanState* scan, PlanState* index) : index_(index), keys_(scan) {
    for (const Node* condition : each(as<BitmapIndexScan>(index->plan)->indexqual)) {
        if (reads_settings(condition)) keys_.extract(condition);
    }
}

std::span<const ScanMap::Run> IndexFilter::candidates() {
    if (std::exchange(was_read_, true)) return pages_.runs;
    keys_.try_harmless();
    for (size_t i = 0; i < keys_.all().size(); ++i) keys_.value(i);
    const InContext in(index_->state->es_query_cxt);
    auto* bitmap = as<TIDBitmap>(MultiExecProcNode(index_));
#if PG_VERSION_NUM >= 180000
    TBMPrivateIterator* iterator = tbm_begin_private_iterate(bitmap);
    for (TBMIterateResult page; tbm_private_iterate(iterator, &page);) pages_.add(page.blockno, 1);
    tbm_end_private_iterate(iterator);
#else
    TBMIterator* iterator = tbm_begin_iterate(bitmap);
    while (const TBMIterateResult* page = tbm_iterate(iterator)) pages_.add(page->blockno, 1);
    tbm_end_iterate(iterator);
#endif
    tbm_free(bitmap);
    return pages_.runs;
}

}  // namespace pg_gpu
