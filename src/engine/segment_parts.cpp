#include "src/engine/segment_parts.h"

namespace pg_gpu {
namespace {

using Source = SegmentParts::Source;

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
        fresh->answer.first_blocks.assign(answer.first_blocks.begin(), answer.first_blocks.end());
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
    known.first_blocks.assign(entry.answer.first_blocks.begin(), entry.answer.first_blocks.end());
    known.rows = entry.answer.rows;
    return known;
}

// The parts have no positions yet.
SegmentParts ask(QueryDevice& device, Vector<Source>& sources, std::span<const PageMask> masks, BlockNumber end_block,
                 const ChunkColumns& columns) {
    SegmentParts answer;
    if (sources.empty()) return answer;
    std::ranges::sort(sources, {}, &Source::first_block);
    BlockLayout layout;
    const PartsRequest request{layout.add<SegmentUse>(sources.size()),
                               layout.add<PageMask>(masks.size()),
                               end_block,
                               columns,
                               layout.add<Part>(sources.size()),
                               layout.add<uint32_t>(sources.size()),
                               layout.add<Shape>(columns.count)};
    const PageMask* uploaded_masks = device.upload(masks.data(), masks.size());
    const bool has_answer = device.exchange(
        layout.size(),
        [&](uint8_t* buffer) {
            std::ranges::transform(sources, request.uses.in(buffer), &Source::use);
            std::ranges::copy(masks, request.masks.in(buffer));
            return request;
        },
        [&](const uint8_t* buffer, const Report& report) {
            answer.parts.assign(request.parts.in(buffer), request.parts.in(buffer) + report.parts);
            answer.first_blocks.reserve(report.parts);
            for (uint32_t i = 0; i < report.parts; ++i) {
                const Source& source = sources[request.of_uses.in(buffer)[i]];
                answer.first_blocks.push_back(source.first_block);
                if (source.use.mask != SegmentUse::kAllPages)
                    answer.parts[i].live_pages = at_offset<uint32_t>(uploaded_masks + source.use.mask, 0);
            }
            answer.shapes.assign(request.shapes.in(buffer), request.shapes.in(buffer) + columns.count);
            answer.rows = report.rows;
        });
    if (!has_answer) device.fail_by_chance(kDeviceFailed);
    return answer;
}

SegmentParts with_positions(SegmentParts answer, QueryDevice& device, const ChunkColumns& columns) {
    const ColumnPosition* positions = answer.parts.empty() ? nullptr : device.upload(columns.positions, kMaxColumns);
    for (Part& part : answer.parts) part.positions = positions;
    return answer;
}

}  // namespace

SegmentParts SegmentParts::of_cache(QueryDevice& device, Oid relation, const ScanMap& map, uint32_t columns) {
    constexpr size_t kFewestToRemember = 32;
    const ChunkColumns wanted = map.first_columns(columns);
    Remembered** entry =
        map.masks.count == 0 && map.residents.count >= kFewestToRemember ? &place_of(relation) : nullptr;
    if (entry != nullptr && *entry != nullptr && (*entry)->is_for(device, map)) {
        if (std::optional<SegmentParts> known = recall(**entry, map, columns))
            return with_positions(std::move(*known), device, wanted);
    }
    Vector<Source> sources;
    sources.reserve(map.residents.count);
    for (const ScanMap::Resident& resident : map[map.residents])
        sources.push_back({resident.use, resident.first_block});
    SegmentParts answer = ask(device, sources, map[map.masks], map.end_block, wanted);
    if (entry != nullptr && device.is_working() && device.generation() == queue().generation)
        remember(*entry, device, relation, map, answer);
    return with_positions(std::move(answer), device, wanted);
}

SegmentParts SegmentParts::of_query(QueryDevice& device, Vector<Source> sources, uint32_t columns) {
    ChunkColumns all{columns, {}, {}};
    std::iota(all.positions, all.positions + columns, 0);
    return with_positions(ask(device, sources, {}, InvalidBlockNumber, all), device, all);
}

void SegmentParts::merge(const SegmentParts& other) {
    if (other.rows == 0) return;
    shapes.resize(other.shapes.size());
    for (size_t i = 0; i < shapes.size(); ++i) shapes[i] = shapes[i].with(other.shapes[i], rows == 0);
    rows += other.rows;
    size_t own = parts.size();
    size_t others = other.parts.size();
    parts.resize(own + others);
    first_blocks.resize(own + others);
    for (size_t place = own + others; others > 0;) {
        const bool is_own = own > 0 && first_blocks[own - 1] > other.first_blocks[others - 1];
        const SegmentParts& from = is_own ? *this : other;
        const size_t index = is_own ? --own : --others;
        parts[--place] = from.parts[index];
        first_blocks[place] = from.first_blocks[index];
    }
}

}  // namespace pg_gpu
