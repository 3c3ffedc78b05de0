// Storing a flow's terms as columns, on the device and on the host.
#include "src/compiler/term_forms.h"
#include "src/engine/engine.h"

namespace pg_gpu {
namespace {

constexpr uint64_t kGuessedStringBytes = 128;

bool is_copied(const Term* term) { return term->is_in_scratch; }

Plane plane_for(Bounds bounds, uint32_t rows, BlockLayout& layout) {
    const size_t offset = layout.add<uint8_t>(size_t{rows} * bounds.width()).offset;
    return {reinterpret_cast<uint8_t*>(offset), bounds.least, bounds.most, bounds.width()};
}

void move_planes(StoredRows& stored, int64_t distance) {
    for (Column& column : stored.columns) {
        for (Plane* plane : {&column.low, &column.high, &column.tag})
            plane->data = reinterpret_cast<uint8_t*>(address_of(plane->data) + distance);
    }
}

}  // namespace

// Stored rows, and where their planes and their own strings are.
struct Engine::Storage {
    StoredRows stored;
    uint8_t* planes;
    size_t plane_bytes;
    StringHeap heap;
};

void Engine::allocate_planes(Storage& storage) {
    StoredRows& stored = storage.stored;
    BlockLayout layout;
    for (const Shape& shape : stored.shapes) {
        stored.columns.push_back({plane_for(shape.low, stored.rows, layout), plane_for(shape.high, stored.rows, layout),
                                  plane_for(shape.tag, stored.rows, layout)});
    }
    storage.plane_bytes = layout.size();
    storage.planes = device.allocate<uint8_t>(layout.size(), QueryDevice::Use::kRows);
    move_planes(stored, address_of(storage.planes));
}

StoredRows Engine::allocate(uint32_t rows, const Vector<Shape>& shapes) {
    Storage storage{{rows, {}, shapes}, nullptr, 0, {}};
    allocate_planes(storage);
    return storage.stored;
}

void Engine::write(const Piece& piece, const StoredRows& target, const StringHeap& heap) {
    const Term* row = piece.row != nullptr ? still_decided(piece.row) : piece.flow->ordinal();
    Terms effects;
    for (size_t i = 0; i < piece.terms.size(); ++i) {
        const Shape& shape = target.shapes[i];
        // A column that has only one value takes no memory.
        if (shape.low.width() + shape.high.width() + shape.tag.width() == 0) continue;
        const Term* term = piece.terms[i];
        if (is_copied(term)) term = table_term(op<keep_bytes>, {term}, term->shape, heap);
        if (!shape.may_be_undecided()) term = still_decided(term);
        effects.push_back(table_term(op<store_cell>, {term, row}, {}, target.columns[i]));
    }
    sink(*piece.flow, effects);
}

void Engine::write(Flow& flow, const Terms& terms, const StoredRows& target) { write({&flow, terms}, target, {}); }

Engine::Storage Engine::fill(std::span<const Piece> pieces, std::optional<uint32_t> rows, bool measures_heap) {
    Storage storage{};
    StoredRows& stored = storage.stored;
    uint64_t total = 0;
    for (const Piece& piece : pieces) {
        settle(*piece.flow);
        total += piece.flow->rows;
        for (size_t i = 0; i < piece.terms.size(); ++i) {
            Shape shape = piece.terms[i]->shape;
            if (is_copied(piece.terms[i])) {
                shape.low = Bounds::all();
                measures_heap = measures_heap || static_cast<uint64_t>(shape.high.most) > kGuessedStringBytes;
                storage.heap.capacity +=
                    piece.flow->rows * StringHeap::room_for(std::min<uint64_t>(shape.high.most, kGuessedStringBytes));
            }
            if (&piece == pieces.data()) stored.shapes.push_back(shape);
            stored.shapes[i] = stored.shapes[i].with(shape);
        }
    }
    stored.rows = allows_rows(total) ? rows.value_or(total) : 0;
    allocate_planes(storage);
    const bool has_heap =
        std::ranges::any_of(pieces, [&](const Piece& piece) { return std::ranges::any_of(piece.terms, is_copied); });
    for (;;) {
        if (has_heap) {
            storage.heap.memory = device.allocate<uint8_t>(storage.heap.capacity, QueryDevice::Use::kRows);
            storage.heap.used = device.counters();
        }
        uint32_t first = 0;
        for (const Piece& piece : pieces) {
            write(piece, stored.slice(first, 0), storage.heap);
            first += piece.flow->rows;
        }
        const uint64_t used = has_heap && measures_heap ? device.read(storage.heap.used) : 0;
        if (used <= std::exchange(storage.heap.capacity, used)) break;
    }
    if (!device.is_working()) stored.rows = 0;
    return storage;
}

StoredRows Engine::store(std::span<const Piece> pieces, std::optional<uint32_t> rows) {
    return fill(pieces, rows, false).stored;
}

// A column that is already stored, with just these rows, is not stored again.
StoredRows Engine::store(Flow& flow, const Terms& terms) {
    const auto stored_column = [&](const Term* term) {
        return flow.is_whole_table() ? std::get_if<Term::SourceColumn>(&term->how) : nullptr;
    };
    Piece piece{&flow, {}};
    for (const Term* term : terms) {
        if (stored_column(term) == nullptr && std::ranges::count(piece.terms, term) == 0) piece.terms.push_back(term);
    }
    const StoredRows fresh = store({&piece, 1});
    StoredRows all{fresh.rows, {}, {}};
    for (const Term* term : terms) {
        const size_t index = std::ranges::find(piece.terms, term) - piece.terms.begin();
        const bool is_fresh = index < piece.terms.size();
        all.columns.push_back(is_fresh ? fresh.columns[index] : flow.stored->columns[stored_column(term)->index]);
        all.shapes.push_back(is_fresh ? fresh.shapes[index] : term->shape);
    }
    return all;
}

Engine::Notes Engine::notes_for(const Term* position, const Term* number) {
    const Bounds range{0, number->shape.low.most + 1};
    const Plane plane{device.allocate_zeros<uint8_t>(position->shape.low.most * range.width(), QueryDevice::Use::kRows),
                      0, range.most, range.width()};
    const Shape recalled = Shape::integers(0, number->shape.low.most).with(Shape::of(absent(null)));
    return {directive_term(kRequire, {}, {table_term(op<note_number>, {number, position}, {}, plane)}),
            table_term(op<recall_number>, {position}, recalled, plane)};
}

const Term* Engine::remember(Flow& flow, const Term* number) {
    const Notes notes = notes_for(flow.position(), number);
    sink(flow, {notes.effect});
    return notes.recalled;
}

Flow Engine::materialize(Flow& flow, std::span<const ColumnId> columns) {
    return flow_over(store(flow, flow.columns.of(columns)), columns);
}

StoredRows Engine::download(Flow& flow, Terms terms, std::span<const TypeLayout> layouts) {
    // So that every string is copied to the heap.
    for (size_t i = 0; i < terms.size(); ++i) terms[i] = to_be_copied(terms[i], layouts[i]);
    const Piece piece{&flow, terms};
    Storage storage = fill({&piece, 1}, std::nullopt, true);
    if (!device.is_working()) return {};
    const size_t heap_start = align_up<size_t>(storage.plane_bytes, 8);
    auto* copy =
        static_cast<uint8_t*>(MemoryContextAllocHuge(CurrentMemoryContext, heap_start + storage.heap.capacity));
    device.download(copy, storage.planes, storage.plane_bytes);
    device.download(copy + heap_start, storage.heap.memory, storage.heap.capacity);
    device.flush();
    if (!device.is_working()) return {};
    StoredRows& stored = storage.stored;
    move_planes(stored, address_of(copy) - address_of(storage.planes));
    for (size_t i = 0; i < terms.size(); ++i) {
        const Plane& addresses = stored.columns[i].low;
        for (uint32_t row = 0; row < stored.rows && terms[i]->is_in_scratch; ++row)
            addresses.store(
                row, wrapping_add(addresses[row], address_of(copy + heap_start) - address_of(storage.heap.memory)));
    }
    return stored;
}

}  // namespace pg_gpu
