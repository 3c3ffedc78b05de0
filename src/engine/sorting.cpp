#include "src/engine/sorting.h"

#include "src/compiler/term_forms.h"
#include "src/engine/group_cells.h"

namespace pg_gpu {
namespace {

// Stored rows, whose last columns are the keys.
struct Unsorted {
    Unsorted(Engine& engine, Flow& flow, Terms terms, std::span<const OrderTerm> given)
        : keys(given), first_key(terms.size()) {
        for (const OrderTerm& key : keys) terms.push_back(key.key.term);
        stored = engine.store(flow, terms);
        for (size_t i = 0; i < keys.size(); ++i) engine.require_decided(stored, first_key + i);
    }

    Unsorted(StoredRows rows, std::span<const OrderTerm> given)
        : stored(std::move(rows)), keys(given), first_key(stored.columns.size() - keys.size()) {}

    [[nodiscard]] RowOrder order(QueryDevice& device) const {
        Vector<OrderedColumn> columns;
        for (const OrderTerm& key : keys)
            columns.push_back(
                {stored.columns[first_key + columns.size()], key.key.form, key.is_descending, key.nulls_first});
        return {device.upload(columns.data(), columns.size()), static_cast<uint32_t>(columns.size())};
    }

    // While it is sorted by radix.
    [[nodiscard]] size_t row_bytes() const { return 3 * sizeof(uint64_t) * (1 + keys.size()); }

    [[nodiscard]] SortedRows in_order(Engine& engine, uint32_t* numbers, uint32_t count) const {
        StoredRows order{count, {}, {}};
        order.add_numbers(numbers, stored.rows);
        const Flow flow = engine.flow_over(order);
        return {stored, flow, Engine::column_of(flow, 0)};
    }

    StoredRows stored;
    std::span<const OrderTerm> keys;
    size_t first_key;
};

// Returns the array that has all the rows in the end.
uint32_t* merge_runs(QueryDevice& device, MergeRunsTask task) {
    auto* runs = const_cast<uint32_t*>(task.runs);
    task.merged = task.rows > task.run_rows ? device.allocate<uint32_t>(task.rows, QueryDevice::Use::kRows) : nullptr;
    for (; task.run_rows < task.rows; task.run_rows *= 2) {
        device.launch(task, device.is_host() ? task.shares() : divide_up(task.shares(), 32U));
        std::swap(runs, task.merged);
        task.runs = runs;
    }
    return runs;
}

SortedRows merge_sort(Engine& engine, const Unsorted& input, uint64_t most_wanted) {
    // A card has warps to spare for counting, and a launch costs it more than many comparisons.
    constexpr uint32_t kMostInOneRun = 1024;
    constexpr uint32_t kFewRows = 1U << 18;
    QueryDevice& device = engine.device;
    const uint32_t rows = input.stored.rows;
    const auto wanted = static_cast<uint32_t>(std::min<uint64_t>(most_wanted, rows));
    const RowOrder order = input.order(device);
    const uint32_t run_rows = device.is_host()        ? 2
                              : rows <= kMostInOneRun ? kMostInOneRun
                              : rows <= kFewRows      ? 128
                                                      : 32;
    const uint32_t share_rows = device.is_host() ? 1024 : rows <= kFewRows ? 1 : 8;
    auto* runs = device.allocate<uint32_t>(rows);
    device.launch(SortRunsTask{order, rows, run_rows, runs}, rows);
    return input.in_order(engine, merge_runs(device, {order, rows, run_rows, wanted, share_rows, runs, nullptr}),
                          wanted);
}

// A key that is no integer becomes one: its rank among the distinct keys, which alone are compared.
OrderTerm as_integer(Engine& engine, Flow& flow, const OrderTerm& key) {
    if (key.key.form == KeyForm::kInteger) return key;
    KeyTerm canonical = key.key;
    if (canonical.form == KeyForm::kDecimal)
        canonical.term = operation_term(op<strip_trailing_zeros>, {canonical.term}, Shape::any());
    Groups groups(engine, flow, {canonical}, Groups::kUnknown);
    SortedRows sorted = merge_sort(engine, Unsorted(engine, groups.firsts, {groups.cell}, {&key, 1}), UINT64_MAX);
    const Engine::Piece piece{&sorted.flow, {sorted.flow.position()}, sorted.term(0)};
    return rising(engine.store({&piece, 1}, groups.cell_count).gather(0, groups.cell));
}

// The keys' bits, packed into words. The least significant word comes first.
struct KeyWords {
    void add(const Term* key, Bounds range, bool is_descending) {
        const auto width = static_cast<uint32_t>(bit_length(range.spread()));
        if (width == 0) return;
        if (terms.empty() || bits.back() + width > 64) {
            terms.push_back(integer_term(0));
            bits.push_back(0);
        }
        terms.back() = table_term(op<place_key>, {terms.back(), key}, Shape::integers(INT64_MIN, INT64_MAX),
                                  BitField{is_descending ? range.most : range.least, bits.back(), is_descending});
        bits.back() += width;
    }

    Terms terms;
    Vector<uint32_t> bits;
};

SortedRows radix_sort(Engine& engine, const Unsorted& input) {
    QueryDevice& device = engine.device;
    const uint32_t rows = input.stored.rows;
    Flow flow = engine.flow_over(input.stored);
    KeyWords words;
    for (size_t i = input.keys.size(); i-- > 0;) {
        OrderTerm key = input.keys[i];
        key.key.term = Engine::column_of(flow, static_cast<uint32_t>(input.first_key + i));
        key = as_integer(engine, flow, key);
        words.add(key.key.term, key.key.term->shape.low, key.is_descending);
        if (!key.key.term->shape.is_always_present()) words.add(is_null_term(key.key.term), {0, 1}, key.nulls_first);
    }
    if (words.terms.empty()) words.add(integer_term(0), {0, 1}, false);
    const StoredRows packed = engine.store(flow, words.terms);

    constexpr uint32_t kLeastBlockRows = 2048;
    const uint32_t block_rows = std::max(kLeastBlockRows, align_up(rows / (16 * device.workers()), 32U));
    RadixPass pass{nullptr, rows, std::min(block_rows, 32 * kLeastBlockRows), 0, nullptr};
    const uint32_t places = RadixPass::kDigits * pass.blocks();
    pass.places = device.allocate<uint32_t>(places + 1);
    auto* spare_keys = device.allocate<uint64_t>(rows);
    const std::array buffers{device.allocate<uint32_t>(rows), device.allocate<uint32_t>(rows)};
    uint32_t* numbers = nullptr;
    for (size_t i = 0; i < words.terms.size(); ++i) {
        Column word = packed.columns[i];
        if (numbers != nullptr) {
            SortedRows so_far = input.in_order(engine, numbers, rows);
            word = engine.store(so_far.flow, {packed.gather(i, so_far.row)}).columns[0];
        }
        auto* keys = at_offset<uint64_t>(word.low.data, 0);
        for (pass.shift = 0; pass.shift < words.bits[i]; pass.shift += RadixPass::kDigitBits) {
            pass.keys = keys;
            uint32_t* moved = buffers[numbers == buffers[0] ? 1 : 0];
            device.launch(CountDigitsTask{pass}, pass.blocks(), RadixPass::kSharedBytes);
            engine.sum_prefixes(pass.places, places);
            device.launch(PlaceDigitsTask{pass, numbers, spare_keys, moved}, pass.blocks(), RadixPass::kSharedBytes);
            numbers = moved;
            std::swap(keys, spare_keys);
        }
    }
    return input.in_order(engine, numbers, rows);
}

// Each pass sorts as many rows as fit the device, and writes their keys and numbers in that order. So merging these
// runs reads them nearly in order too, which the host's tier needs.
SortedRows sort_in_passes(Engine& engine, const Unsorted& input, uint32_t run_rows) {
    QueryDevice& device = engine.device;
    const uint32_t rows = input.stored.rows;
    const auto first_key = static_cast<ptrdiff_t>(input.first_key);
    const StoredRows keys{rows,
                          {input.stored.columns.begin() + first_key, input.stored.columns.end()},
                          {input.stored.shapes.begin() + first_key, input.stored.shapes.end()}};
    Vector<Shape> shapes = keys.shapes;
    shapes.insert(shapes.begin(), Shape::integers(0, rows));
    const Unsorted runs(engine.allocate(rows, shapes), input.keys);
    for (uint32_t first = 0; first < rows && device.is_working(); first += run_rows) {
        device.begin_pass();
        Flow flow = engine.flow_over(keys.slice(first, std::min(run_rows, rows - first)));
        Engine::Piece copied{&flow, {}};
        for (uint32_t i = 0; i < keys.columns.size(); ++i) copied.terms.push_back(Engine::column_of(flow, i));
        SortedRows sorted = radix_sort(engine, Unsorted(engine.store({&copied, 1}), input.keys));
        Terms terms{up_to(plus(sorted.row, first), rows)};
        for (size_t i = 0; i < keys.columns.size(); ++i) terms.push_back(sorted.term(i));
        engine.write(sorted.flow, terms, runs.stored.slice(first, 0));
        device.end_pass();
    }
    Flow all = engine.flow_over(rows);
    const auto* numbers =
        at_offset<uint32_t>(engine.store(all, {up_to(all.position(), UINT32_MAX)}).columns[0].low.data, 0);
    const uint32_t share_rows = device.is_host() ? 1024 : 64;
    SortedRows merged = runs.in_order(
        engine, merge_runs(device, {runs.order(device), rows, run_rows, rows, share_rows, numbers, nullptr}), rows);
    const Flow flow = engine.flow_over(engine.store(merged.flow, {merged.term(0)}));
    return {input.stored, flow, Engine::column_of(flow, 0)};
}

}  // namespace

SortedRows sort_terms(Engine& engine, Flow& flow, Terms terms, std::span<const OrderTerm> keys, uint64_t wanted) {
    const Unsorted input(engine, flow, std::move(terms), keys);
    const uint32_t most_merged = engine.device.is_host() ? 1U << 12 : 1U << 16;
    // A merge can stop at the rows that are wanted.
    if (std::min<uint64_t>(input.stored.rows, wanted) <= most_merged) return merge_sort(engine, input, wanted);
    constexpr uint32_t kMostRuns = 64;
    const uint64_t run_rows = std::max<uint64_t>(
        {engine.device.room() / input.row_bytes(), divide_up(input.stored.rows, kMostRuns), most_merged});
    return run_rows >= input.stored.rows ? radix_sort(engine, input) : sort_in_passes(engine, input, run_rows * 3 / 4);
}

}  // namespace pg_gpu
