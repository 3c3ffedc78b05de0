#include "src/engine/segment_parts.h"

namespace pg_gpu {
namespace {

// The service's answer for some segments, all of whose pages count.
struct Remembered {
    Oid relation = InvalidOid;
    uint32_t generation = 0;  // of that service
    BlockNumber end_block = 0;
    Vector<SegmentHandle> handles;
    SegmentParts answer;
    Vector<std::optional<Shape>> shapes;  // by position

    [[nodiscard]] bool is_for(const QueryDevice& device, const ScanMap& map) const {
        return generation == device.generation() && end_block == map.end_block &&
               std::ranges::equal(handles, map[map.residents], {}, {},
                                  [](const ScanMap::Resident& one) { return one.use.handle; });
    }
};

// Returns an entry that may be of another relation, or null if there is none yet.
Remembered*& place_of(Oid relation) {
    static std::array<Remembered*, 8> entries{};
    static size_t next = 0;
    for (Remembered*& entry : entries) {
        if (entry != nullptr && entry->relation == relation) return entry;
    }
    return entries[next++ % entries.size()];
}

void remember(Remembered*& entry, const QueryDevice& device, Oid relation, const ScanMap& map,
              const SegmentParts& answer) {
    if (entry == nullptr || !entry->is_for(device, map)) {
        if (entry != nullptr) MemoryContextDelete(GetMemoryChunkContext(std::exchange(entry, nullptr)));
        // It is the query's until it is complete, so that an error leaves nothing behind.
        MemoryContext memory =
            AllocSetContextCreate(CurrentMemoryContext, "pg_gpu segment parts", ALLOCSET_SMALL_SIZES);
        const InContext in(memory);
        auto* fresh = make<Remembered>();
        fresh->relation = relation;
        fresh->generation = device.generation();
        fresh->end_block = map.end_block;
        fresh->handles.reserve(map.residents.count);
        for (const ScanMap::Resident& resident : map[map.residents]) fresh->handles.push_back(resident.use.handle);
        fresh->answer.parts.assign(answer.parts.begin(), answer.parts.end());
        fresh->answer.rows = answer.rows;
        MemoryContextSetParent(memory, TopMemoryContext);
        entry = fresh;
    }
    for (size_t i = 0; i < answer.shapes.size(); ++i) {
        const size_t position = map[map.columns][i].position;
        entry->shapes.resize(std::max(entry->shapes.size(), position + 1));
        entry->shapes[position] = answer.shapes[i];
    }
}

std::optional<SegmentParts> recall(const Remembered& entry, const ScanMap& map, uint32_t columns) {
    SegmentParts known;
    for (const ScanMap::Column& column : map[map.columns].first(columns)) {
        const std::optional<Shape> shape =
            column.position < entry.shapes.size() ? entry.shapes[column.position] : std::nullopt;
        if (!shape) return std::nullopt;
        known.shapes.push_back(*shape);
    }
    known.parts.assign(entry.answer.parts.begin(), entry.answer.parts.end());
    known.table_ends.push_back(static_cast<uint32_t>(known.parts.size()));
    known.rows = entry.answer.rows;
    return known;
}

}  // namespace

ScannedSegments::ScannedSegments(uint32_t columns) : columns_(columns), positions_(columns) {
    std::iota(positions_.begin(), positions_.end(), 0);
}

void ScannedSegments::add_table(const ScanMap* map) {
    const auto table = static_cast<uint32_t>(maps_.size());
    maps_.push_back(map);
    positions_.resize(positions_.size() + columns_);
    if (map == nullptr) return;
    map->copy_positions((*map)[map->tables].front(), std::span(positions_).last(columns_));
    for (const ScanMap::Resident& resident : (*map)[map->residents]) {
        SegmentUse use = resident.use;
        use.table = table + 1;
        if (use.mask != SegmentUse::kAllPages) use.mask += masks_.size();
        sources_.push_back({table, resident.first_block, use});
    }
    std::ranges::copy((*map)[map->masks], std::back_inserter(masks_));
}

void ScannedSegments::add_own(SegmentHandle handle, BlockNumber first_block) {
    has_own_ = true;
    sources_.push_back({static_cast<uint32_t>(maps_.size() - 1), first_block, {handle, SegmentUse::kAllPages}});
}

SegmentParts ScannedSegments::ask(QueryDevice& device, const ColumnPosition* uploaded_positions) {
    SegmentParts answer;
    answer.table_ends.resize(maps_.size());
    if (sources_.empty()) return answer;
    std::ranges::sort(sources_, {}, [](const Source& one) { return std::pair(one.table, one.first_block); });
    BlockLayout layout;
    const PartsRequest request{layout.add<SegmentUse>(sources_.size()),       layout.add<PageMask>(masks_.size()),
                               layout.add<ColumnPosition>(positions_.size()), layout.add<Part>(sources_.size()),
                               layout.add<uint32_t>(sources_.size()),         layout.add<Shape>(columns_)};
    const PageMask* uploaded_masks = device.upload(masks_.data(), masks_.size());
    const bool has_answer = device.exchange(
        layout.size(),
        [&](uint8_t* buffer) {
            std::ranges::transform(sources_, request.uses.in(buffer), &Source::use);
            std::ranges::copy(masks_, request.masks.in(buffer));
            std::ranges::copy(positions_, request.positions.in(buffer));
            return request;
        },
        [&](const uint8_t* buffer, const Report& report) {
            answer.parts.assign(request.parts.in(buffer), request.parts.in(buffer) + report.parts);
            for (uint32_t i = 0; i < report.parts; ++i) {
                const Source& source = sources_[request.of_uses.in(buffer)[i]];
                ++answer.table_ends[source.table];
                answer.parts[i].positions = uploaded_positions + size_t{source.use.table} * columns_;
                if (source.use.mask != SegmentUse::kAllPages)
                    answer.parts[i].live_pages = at_offset<uint32_t>(uploaded_masks + source.use.mask, 0);
            }
            answer.shapes.assign(request.shapes.in(buffer), request.shapes.in(buffer) + columns_);
            answer.rows = report.rows;
        });
    if (!has_answer) device.fail_by_chance(kDeviceFailed);
    std::partial_sum(answer.table_ends.begin(), answer.table_ends.end(), answer.table_ends.begin());
    return answer;
}

SegmentParts ScannedSegments::find_parts(QueryDevice& device) {
    constexpr size_t kFewestToRemember = 32;
    const ColumnPosition* positions = sources_.empty() ? nullptr : device.upload(positions_.data(), positions_.size());
    if (maps_.size() != 1 || has_own_ || has_masks() || sources_.size() < kFewestToRemember)
        return ask(device, positions);
    const ScanMap& map = *maps_.front();
    const Oid relation = map[map.tables].front().relation;
    Remembered*& entry = place_of(relation);
    if (std::optional<SegmentParts> known =
            entry != nullptr && entry->is_for(device, map) ? recall(*entry, map, columns_) : std::nullopt) {
        for (Part& part : known->parts) part.positions = positions + columns_;
        return std::move(*known);
    }
    SegmentParts answer = ask(device, positions);
    if (device.is_working() && device.generation() == queue().generation)
        remember(entry, device, relation, map, answer);
    return answer;
}

}  // namespace pg_gpu
