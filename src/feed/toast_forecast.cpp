#include "src/feed/toast_forecast.h"

#include "src/runtime/chunk_lease.h"

extern "C" {
#include "access/relation.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/rel.h"
}

namespace pg_gpu {
namespace {

size_t usual_room() { return std::min(size_t{kMaxSegmentPages} * BLCKSZ, max_lease_bytes() / 2); }

}  // namespace

double toast_for_each_page(Relation relation) {
    const Oid id = relation->rd_rel->reltoastrelid;
    if (!OidIsValid(id) || !ConditionalLockRelationOid(id, AccessShareLock)) return 0;
    Relation toast = relation_open(id, NoLock);
    const double pages = RelationGetNumberOfBlocks(toast);
    relation_close(toast, AccessShareLock);
    return pages == 0 ? 0 : pages / std::max<BlockNumber>(RelationGetNumberOfBlocks(relation), 1);
}

void ToastForecast::enter(Relation relation, const TupleLayout& layout) {
    const bool has_varlena = std::ranges::count(layout.columns, Storage::kVarlena, &FreshColumn::storage) > 0;
    const double share = has_varlena ? toast_for_each_page(relation) : 0;
    page_bytes_ = share >= 0.1 ? share * BLCKSZ : 0;
}

void ToastForecast::learn(const Detoaster& chunk, size_t pages) {
    next_page_bytes_ = pages == 0 ? chunk.needed_bytes() : 0;
    pages_ += pages;
    if (pages > 0) page_bytes_ = static_cast<double>(chunk.needed_bytes()) / static_cast<double>(pages);
    if (chunk.has_met_any()) expect_some();
}

Detoaster::Room ToastForecast::room() const {
    if (page_bytes_ == 0) return {};
    return {std::clamp(next_page_bytes_, usual_room(), max_lease_bytes()), next_page_bytes_ == 0};
}

uint32_t ToastForecast::pages_to_take(bool may_stop_early) const {
    constexpr double kChunks = 4;
    if (page_bytes_ <= BLCKSZ) return kMaxSegmentPages;
    const double pages = std::clamp(kChunks * std::floor(static_cast<double>(usual_room()) / page_bytes_), 1.0,
                                    double{kMaxSegmentPages});
    return std::min<size_t>(static_cast<size_t>(pages), may_stop_early ? pages_ + 1 : SIZE_MAX);
}

}  // namespace pg_gpu
