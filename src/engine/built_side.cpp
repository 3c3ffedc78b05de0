#include "src/engine/built_side.h"

#include "src/compiler/limits.h"
#include "src/compiler/term_forms.h"

namespace pg_gpu {
namespace {

constexpr uint64_t kCodesPerRow = 64;

}  // namespace

BuiltSide::BuiltSide(Engine& engine, Flow& flow, const KeyTerms& keys, std::span<const ColumnId> columns,
                     Purpose purpose)
    : engine_(engine), columns_(columns.begin(), columns.end()), coding_(keys, engine.seed) {
    Terms terms = flow.columns.of(columns);
    terms.push_back(coding_.code_of(keys));
    for (size_t i = 0; i < keys.size() && !is_exact(); ++i) terms.push_back(keys[i].term);
    stored_ = engine.store(flow, terms);
    if (!keys.empty()) build(purpose);
    has_duplicates_ = has_duplicates_ || (keys.empty() && rows() > 1);
}

// A bit for each code is cheap to clear, and stays in a processor's cache when rows or buckets would not.
bool BuiltSide::suits_set(const QueryDevice& device, Bounds codes, uint64_t rows) {
    constexpr uint64_t kAlways = 1U << 20;
    const uint64_t most_bits =
        std::clamp<uint64_t>(kCodesPerRow * rows, uint64_t{1} << (device.is_host() ? 23 : 27), uint64_t{1} << 32);
    return codes.spread() < kAlways || (codes.spread() < most_bits && codes.spread() / 8 < device.room() / 2);
}

void BuiltSide::build(Purpose purpose) {
    const bool finds_rows = purpose == Purpose::kRows;
    QueryDevice& device = engine_.device;
    engine_.require_decided(stored_, columns_.size());
    const Bounds range = stored_.shapes[columns_.size()].low;
    index_.seed = engine_.seed;
    index_.codes = codes().low;
    if (suits_set(device, range, rows()))
        index_.set = {range.least, range.spread() + 1, {device.allocate_zeros<uint32_t>(range.spread() / 32 + 1)}};
    const uint64_t buckets = std::bit_ceil(2 * uint64_t{rows()} + 1);
    const bool is_dense = index_.set.span != 0 && index_.set.span <= kCodesPerRow * (rows() + uint64_t{1024});
    if (is_dense && (index_.set.span <= 2 * buckets || index_.set.span * sizeof(uint32_t) < device.room() / 2)) {
        if (finds_rows) index_.rows = device.allocate<uint32_t>(index_.set.span);
    } else if (finds_rows || index_.set.span == 0) {
        has_index_ = purpose != Purpose::kFilter || buckets * sizeof(uint64_t) < device.room() / 4;
        if (!has_index_) return;
        index_.buckets = device.allocate_zeros<uint64_t>(buckets);
        index_.bucket_mask = static_cast<uint32_t>(buckets - 1);
    }
    uint64_t* has_duplicates = device.counters();
    device.launch_on_rows(BuildIndexTask{index_, codes().tag, rows(), has_duplicates}, rows());
    has_duplicates_ = !finds_rows || device.read(has_duplicates) != 0;
}

const Term* BuiltSide::may_match(const KeyTerms& keys) const {
    if (keys.empty()) return literal_term(boolean(rows() > 0));
    return table_term(op<has_code>, {coding_.code_of(keys)}, {{0, 1}, {0, 0}, Shape::kAnyTag}, index_);
}

void BuiltSide::filter(Flow& flow, const KeyTerms& keys) const {
    if ((keys.empty() && rows() > 0) || !has_index_) return;
    const Term* code = coding_.code_of(keys);
    const auto* column = std::get_if<Term::SourceColumn>(&code->how);
    const CodeSet& set = index_.set;
    if (set.span == 0 || !code->shape.is_always_present()) return flow.add_clause(may_match(keys));
    // As for a foreign key to a table whose keys have no gaps.
    const bool has_every_code =
        !has_duplicates_ && rows() == set.span && stored_.shapes[columns_.size()].is_always_present();
    if (has_every_code && set.offset_of(code->shape.low.least) < set.span &&
        set.offset_of(code->shape.low.most) < set.span)
        return;
    if (column == nullptr) return flow.add_clause(may_match(keys));
    flow.code_tests.emplace_back(rows() / (static_cast<double>(code->shape.low.spread()) + 1),
                                 CodeTest{set, column->index});
    flow.is_counted = false;
}

const Term* BuiltSide::find(const KeyTerms& keys, bool is_found) const {
    if (keys.empty()) return literal_term(rows() > 0 ? pack<int64_t>(0) : absent(null));
    return table_term(op<find_row>, {coding_.code_of(keys)},
                      {{0, rows()}, {0, 0}, is_found ? Bounds{0, 0} : Shape::kAnyTag}, index_);
}

const Term* BuiltSide::has_keys(const Term* row, const KeyTerms& keys) const {
    Terms own;
    for (size_t i = 0; i < keys.size(); ++i) own.push_back(stored_.gather(columns_.size() + 1 + i, row));
    return same_keys(keys, own);
}

void BuiltSide::add_columns(ColumnTerms& columns, const Term* row) const {
    for (size_t i = 0; i < columns_.size(); ++i) {
        Term* read = make<Term>(*stored_.gather(i, row));
        read->built_rows = stored_.shapes[i].may_be_undecided() ? 0 : rows();
        columns.set(columns_[i], read);
    }
}

// Each pair finds its rows again wherever it needs them, so that any number of pairs take no memory.
BuiltSide::Pairs BuiltSide::unlisted_pairs(const Matches& matches, uint32_t count) const {
    StoredRows lists;
    lists.add_numbers(matches.firsts, count);
    lists.add_numbers(matches.runs.firsts, rows());
    lists.add_numbers(matches.runs.rows, rows());
    const Flow flow = engine_.flow_over(count);
    const Term* pair = flow.position();
    const Term* row = up_to(plus(search_term(lists.columns[0], matches.rows, pair, true), -1), matches.rows);
    const Term* owner = table_term(op<gather_integer>, {row}, Shape::integers(0, rows()), matches.owners);
    const Term* place = plus(lists.gather(1, owner), minus(pair, lists.gather(0, row)));
    return {flow, row, lists.gather(2, up_to(place, rows()))};
}

BuiltSide::Pairs BuiltSide::pairs(const Column& owners, uint32_t looking_rows, uint64_t most) const {
    QueryDevice& device = engine_.device;
    const CodeRuns runs{device.allocate_zeros<uint32_t>(rows() + 1), device.allocate<uint32_t>(rows())};
    ListRunsTask listing{index_, codes().tag, rows(), runs, device.allocate<uint32_t>(rows()), false};
    device.launch_on_rows(listing, rows());
    engine_.sum_prefixes(runs.firsts, rows());
    listing.are_placed = true;
    device.launch_on_rows(listing, rows());

    const Matches matches{runs, owners.low, looking_rows,
                          device.allocate<uint32_t>(looking_rows + 1, QueryDevice::Use::kRows)};
    device.launch_on_rows(CountPairsTask{matches}, looking_rows);
    const uint64_t total = device.read(engine_.sum_prefixes(matches.firsts, looking_rows));
    if (total > most) device.fail(limits::kPairsPerRow.refusal);
    StoredRows pairs{engine_.allows_rows(total) ? static_cast<uint32_t>(total) : 0, {}, {}};
    if (uint64_t{pairs.rows} * 2 * sizeof(uint32_t) > device.room() / 2) return unlisted_pairs(matches, pairs.rows);
    const ListPairsTask task{matches, pairs.rows, device.allocate<uint32_t>(pairs.rows),
                             device.allocate<uint32_t>(pairs.rows)};
    device.launch_on_rows(task, pairs.rows);
    pairs.add_numbers(task.looking_rows, looking_rows);
    pairs.add_numbers(task.built_rows, rows());
    const Flow flow = engine_.flow_over(pairs);
    return {flow, Engine::column_of(flow, 0), Engine::column_of(flow, 1)};
}

}  // namespace pg_gpu
