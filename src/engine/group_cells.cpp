#include "src/engine/group_cells.h"

#include "src/engine/distinct_sample.h"

namespace pg_gpu {
namespace {

// With fewer rows, a further pass costs more in launches than it saves.
constexpr uint32_t kFewestRemembered = 1U << 17;

// An array indexed by the code needs no search, but all of it must be cleared and read.
bool suits_array(Bounds codes, size_t keys, uint64_t rows, double expected, uint64_t affordable) {
    constexpr uint64_t kAlways = 4096;
    constexpr double kMostSparseness = 64;
    const bool is_dense = keys == 1 || static_cast<double>(codes.spread()) < kMostSparseness * expected;
    return codes.spread() < kAlways || (codes.spread() < std::min(2 * rows, affordable) && is_dense);
}

// With its code in a hash table, and the keys that must be compared.
size_t cell_bytes(std::span<const Accumulated> values, size_t keys) {
    size_t words = 1 + 2 * keys;
    for (const Accumulated& value : values)
        words += value.kind >= Accumulator::kDecimalSum ? 1 + Accumulators::kUsualLimbs : 1;
    return words * sizeof(uint64_t);
}

bool is_present_integer(const KeyTerm& key) {
    return key.form == KeyForm::kInteger && key.term->shape.is_always_present();
}

KeyTerms without_constants(KeyTerms keys) {
    const KeyTerm first = keys[0];
    std::erase_if(keys,
                  [](const KeyTerm& key) { return is_present_integer(key) && key.term->shape.low.spread() == 0; });
    return keys.empty() ? KeyTerms{first} : keys;
}

GroupCode code_for(const KeyTerms& keys, uint64_t seed) {
    const KeyCoding coding(keys, seed);
    // NULL has a cell of its own in a hash table, so one integer of any size needs no fingerprint.
    if (!coding.is_exact() && keys.size() == 1 && keys[0].form == KeyForm::kInteger) return {keys[0].term, true, true};
    return {coding.code_of(keys), coding.is_exact(), false};
}

// Each step of mix_key can be undone. So rows that agree in their fingerprint, and in all keys but one integer, agree
// in that too. The widest is the costliest to compare.
KeyTerms keys_to_confirm(KeyTerms keys) {
    const auto widest = std::ranges::max_element(
        keys, {}, [](const KeyTerm& key) { return is_present_integer(key) ? key.term->shape.low.spread() : 0; });
    if (is_present_integer(*widest)) keys.erase(widest);
    return keys;
}

}  // namespace

Groups::Groups(Engine& engine, Flow& flow, const KeyTerms& keys, double expected, Vector<Accumulated> values,
               bool may_give_up) {
    if (keys.empty()) {
        cell = integer_term(0);
        accumulators = make<Accumulators>(engine, flow, cell, 1, values);
        firsts = engine.flow_over(1);
        return;
    }
    engine.settle(flow);
    const KeyTerms varying = without_constants(keys);
    const GroupCode code = code_for(varying, engine.seed);
    values.push_back({Accumulator::kFirst, flow.position()});
    const uint64_t affordable = engine.device.room() / cell_bytes(values, code.is_exact ? 0 : varying.size());
    if (suits_array(code.term->shape.low, varying.size(), flow.rows, expected, affordable)) {
        group_in_array(engine, flow, code.term, values);
    } else {
        group_by_hash(engine, flow, code, values, expected,
                      may_give_up ? std::bit_floor(affordable * 3 / 4 + 1024) : UINT64_MAX);
    }
    if (flow.rows > 0 && !code.is_exact && !has_given_up) confirm(engine, flow, keys_to_confirm(varying));
}

void Groups::group_in_array(Engine& engine, Flow& flow, const Term* code, std::span<const Accumulated> values) {
    const Bounds codes = code->shape.low;
    cell_count = static_cast<uint32_t>(codes.spread() + 1);
    cell = codes.least == 0 ? code
                            : operation_term(op<subtract_integers<int64_t>>, {code, integer_term(codes.least)},
                                             Shape::integers(0, cell_count));
    accumulators = make<Accumulators>(engine, flow, cell, cell_count, values);
    find_firsts(engine.device, flow, values.size() - 1);
}

void Groups::group_by_hash(Engine& engine, Flow& flow, const GroupCode& code, std::span<const Accumulated> values,
                           double expected, uint64_t most_cells) {
    constexpr double kFewestCells = 256;
    constexpr uint64_t kGrowth = 32;
    constexpr uint64_t kSlowCells = 1U << 26;
    QueryDevice& device = engine.device;
    const uint64_t enough = std::bit_ceil(std::min<uint64_t>(2 * uint64_t{flow.rows} + 2, uint64_t{1} << 31));
    const uint64_t most = std::min(enough, most_cells);
    if (is_worth_sampling(flow, expected)) expected = estimate_distinct(engine, flow, code.term);
    uint64_t size = std::bit_ceil(static_cast<uint64_t>(
        std::clamp(2 * expected, std::min<double>(kFewestCells, most), static_cast<double>(most))));
    // For each later pass, a row's cell costs less to read than a fingerprint or a probe of a vast table does.
    // A table that has only grown to that size is mostly empty.
    const bool remembers = (!code.is_exact || size >= kSlowCells) && flow.rows >= kFewestRemembered;
    for (;; size = std::min(size * kGrowth, most)) {
        // With the shorter search, a large table overflows when it is about seven tenths full.
        const GroupHash hash{device.allocate_zeros<uint64_t>(size),
                             static_cast<uint32_t>(size - 1),
                             size == enough ? 4096U : 256U,
                             engine.seed,
                             device.counters(),
                             code.may_be_null};
        cell_count = static_cast<uint32_t>(size + 2);
        cell = table_term(op<group_cell>, {code.term}, Shape::integers(0, cell_count), hash);
        CellSearch search{cell, nullptr, hash.overflowed};
        if (remembers) {
            const Engine::Notes notes = engine.notes_for(values.back().value, cell);
            search.note = notes.effect;
            cell = with_shape(notes.recalled, cell->shape);
        }
        accumulators = make<Accumulators>(engine, flow, cell, cell_count, values, &search);
        // One round trip then tells both how many groups there are and whether they have had room.
        find_firsts(device, flow, values.size() - 1);
        engine.settle(firsts);
        if (device.read(hash.overflowed) == 0) return;
        has_given_up = size == most && most < enough;
        if (has_given_up) return;
        if (size == most) device.fail("the groups found no room");
    }
}

void Groups::find_firsts(QueryDevice& device, const Flow& flow, size_t accumulator) {
    firsts = flow;
    if (flow.rows == 0) return;
    first_marks_ = {device.allocate_zeros<uint32_t>(size_t{flow.tiles.count} * kTileWords)};
    device.launch_on_rows(MarkFirstsTask{accumulators->column(accumulator), cell_count, first_marks_}, cell_count);
    firsts.select(first_marks_.words);
}

// That no two keys have had one fingerprint. The seed makes that so rare that PostgreSQL may as well take over.
void Groups::confirm(Engine& engine, const Flow& flow, const KeyTerms& keys) {
    if (firsts.rows == flow.rows) return;
    Flow rows = flow;
    Flow leaders = firsts;
    // If most groups have only one row, it pays to find those that have more.
    if (flow.rows >= kFewestRemembered && flow.rows - firsts.rows < firsts.rows) {
        const RowMarks shared{engine.device.allocate_zeros<uint32_t>(divide_up(cell_count, 32U))};
        engine.sink_except(rows, first_marks_.words, {table_term(op<mark_row>, {cell}, {}, shared)});
        leaders.add_clause(table_term(op<is_marked>, {cell}, Shape::integers(0, 1), shared));
    }
    Engine::Piece piece{&leaders, {}, cell};
    for (const KeyTerm& key : keys) piece.terms.push_back(key.term);
    const StoredRows stored = engine.store({&piece, 1}, cell_count);
    Terms effects;
    for (size_t i = 0; i < keys.size(); ++i) {
        const GroupKeys of_groups{stored.columns[i], keys[i].how(), engine.device.faults()};
        effects.push_back(table_term(op<confirm_key>, {keys[i].term, still_decided(cell)}, {}, of_groups));
    }
    engine.sink_except(rows, first_marks_.words, effects);
}

}  // namespace pg_gpu
