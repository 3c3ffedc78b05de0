#include "src/executor/aggregator.h"

#include "src/runtime/chunk_lease.h"

extern "C" {
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "utils/builtins.h"
}

namespace pg_gpu {
namespace {

constexpr uint32_t kLeastCapacity = 256;
constexpr size_t kPieceBytes = size_t{16} << 10;
constexpr size_t kStringKeyBytes = 32;
constexpr uint64_t kFewResults = 16;  // whose sums are no more to merge than those of parallel workers

size_t bytes_per_group(const AggregateLayout& layout) {
    const Grouping grouping = layout.grouping();
    size_t bytes = grouping.accumulator_count * sizeof(uint64_t) + grouping.strings_offset();
    for (const AggregateInput& input : layout.inputs)
        bytes += input.kind == GroupInput::kBytesKey ? kStringKeyBytes : 0;
    return bytes;
}

TupleDesc piece_description() {
    TupleDesc description = CreateTemplateTupleDesc(1);
    TupleDescInitBuiltinEntry(description, 1, "groups", TEXTOID, -1, 0);
    return description;
}

}  // namespace

Aggregator::Aggregator(Qualifier& qualifier, PlanState* node, const List* outputs, double expected_groups)
    : node_(node),
      layout_(outputs),
      grouping_(layout_.grouping()),
      group_bytes_(bytes_per_group(layout_)),
      subtotals_(layout_.columns.size()),
      folder_(SumFolder::offer(node->state, outputs, layout_)),
      spool_slot_(ExecInitExtraTupleSlot(node->state, piece_description(), &TTSOpsMinimalTuple)) {
    for (const AggregateInput& input : layout_.inputs) {
        const Qualifier::Prepared prepared = qualifier.prepare(input.expression);
        compilable_.push_back(prepared.compilable);
        states_.push_back(prepared.state);
    }
    capacity_ = static_cast<uint32_t>(std::clamp<double>(1.5 * expected_groups, kLeastCapacity, most_groups(layout_)));
}

// Groups may take half of a chunk's buffer.
uint32_t Aggregator::most_groups(const AggregateLayout& layout) {
    return static_cast<uint32_t>(std::min(max_lease_bytes() / 2, limits::kGroupBytes.most) / bytes_per_group(layout));
}

void Aggregator::compile(ClauseCompiler& compiler) {
    compiler.add_last([&](Translator& translator) { layout_.translate(translator, compilable_); });
}

GroupSink::Room Aggregator::room(uint64_t max_rows) const {
    const auto groups =
        static_cast<uint32_t>(std::min<uint64_t>(capacity_, std::max<uint64_t>(max_rows, kLeastCapacity)));
    return {groups, sizeof(GroupTotals) + groups * group_bytes_};
}

bool Aggregator::grow() {
    const auto larger = static_cast<uint32_t>(std::min<size_t>(size_t{8} * capacity_, most_groups(layout_)));
    return std::exchange(capacity_, larger) < larger;
}

// Within a chunk, only tags split the rows of one key. A NULL key is another key.
void Aggregator::compare_tags(const DeviceGroup& group) {
    for (uint32_t i = 0; i < grouping_.input_count; ++i) {
        const uint8_t tag = group.tag(i);
        if (tag == kNullTag && i < grouping_.key_count) continue;
        if (tag != last_tags_[i].value_or(tag)) may_repeat_keys_ = true;
        last_tags_[i] = tag;
    }
}

uint64_t Aggregator::take(const GroupTotals& result) {
    if (result.groups() == 0) return 0;
    if (++results_ > 1) {
        may_repeat_keys_ = true;
    } else {
        const InContext in(node_->state->es_query_cxt);
        spool_ = tuplestore_begin_heap(false, false, work_mem);
    }
    uint64_t rows = 0;
    const auto* piece = at_offset<uint8_t>(&result, sizeof(GroupTotals));
    const uint8_t* const end = piece + result.bytes();
    for (const uint8_t* next = piece; next < end;) {
        const DeviceGroup group(grouping_, next);
        if (!may_repeat_keys_) compare_tags(group);
        rows += group.rows();
        next += group.bytes();
        if (next < end && next < piece + kPieceBytes) continue;
        text* bytes = cstring_to_text_with_len(at_offset<char>(piece, 0), static_cast<int>(next - piece));
        Datum value = PointerGetDatum(bytes);
        bool is_null = false;
        tuplestore_putvalues(spool_, spool_slot_->tts_tupleDescriptor, &value, &is_null);
        pfree(bytes);
        piece = next;
    }
    return rows;
}

template <class Source>
void Aggregator::gather(const Source& source, bool folds) {
    for (size_t i = 0; i < subtotals_.size(); ++i) subtotals_[i] = subtotal_of(layout_.columns[i], layout_, source);
    if (folds && folder_ != nullptr) folder_->take(subtotals_);
}

void Aggregator::store(TupleTableSlot* slot) const {
    ExecClearTuple(slot);
    std::fill_n(slot->tts_isnull, slot->tts_tupleDescriptor->natts, true);
    for (size_t i = 0; i < subtotals_.size(); ++i) {
        const NullableDatum state = partial_state(layout_.columns[i], layout_, subtotals_[i]);
        slot->tts_values[i] = state.value;
        slot->tts_isnull[i] = state.isnull;
    }
    ExecStoreVirtualTuple(slot);
}

void Aggregator::store_row(TupleTableSlot* table_row, TupleTableSlot* slot) {
    std::array<NullableDatum, kMaxGroupInputs> inputs{};
    node_->ps_ExprContext->ecxt_scantuple = table_row;
    for (size_t i = 0; i < states_.size(); ++i)
        inputs[i].value = ExecEvalExpr(states_[i], node_->ps_ExprContext, &inputs[i].isnull);
    gather(std::span<const NullableDatum>(inputs), true);
    store(slot);
}

bool Aggregator::gather_next_group() {
    if (piece_offset_ == piece_.size() * sizeof(uint64_t)) {
        const InContext in(node_->state->es_query_cxt);
        if (spool_ == nullptr || !tuplestore_gettupleslot(spool_, true, false, spool_slot_)) return false;
        bool is_null = false;
        const Bytes bytes = varlena_contents(slot_getattr(spool_slot_, 1, &is_null));
        piece_.resize(bytes.size / sizeof(uint64_t));  // a copy, for its alignment
        memcpy(piece_.data(), bytes.data, bytes.size);
        piece_offset_ = 0;
    }
    const DeviceGroup group(grouping_, at_offset<uint8_t>(piece_.data(), piece_offset_));
    piece_offset_ += group.bytes();
    gather(group, results_ > kFewResults);
    return true;
}

// Memory is given back at once, since there may be a node for each of a thousand partitions.
bool Aggregator::store_next_group(TupleTableSlot* slot) {
    if (!gather_next_group() && (folder_ == nullptr || !folder_->give(subtotals_))) {
        end();
        return false;
    }
    store(slot);
    return true;
}

void Aggregator::restart() { end(); }

void Aggregator::end() {
    ExecClearTuple(spool_slot_);
    if (spool_ != nullptr) tuplestore_end(std::exchange(spool_, nullptr));
    if (folder_ != nullptr) folder_->end();
    results_ = 0;
    last_tags_ = {};
    may_repeat_keys_ = false;
    Vector<uint64_t>(piece_.get_allocator()).swap(piece_);
    piece_offset_ = 0;
}

}  // namespace pg_gpu
