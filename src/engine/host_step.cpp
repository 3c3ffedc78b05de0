// The plan has an executor of its own, in a subtransaction, since its error may be one that the fallback never meets.
#include "src/engine/host_step.h"

#include "src/compiler/limits.h"
#include "src/node_walk.h"
#include "src/runtime/attempts.h"

extern "C" {
#include "executor/executor.h"
#include "utils/snapmgr.h"
}

namespace pg_gpu {
namespace {

class HostColumns {
public:
    HostColumns(const List* targets, std::span<const int> positions)
        : positions_(positions), values_(positions.size()) {
        for (const int position : positions)
            layouts_.push_back(TypeLayout::of(exprType(as<Node>(each<TargetEntry>(targets)[position]->expr))));
    }

    // A string's `low` is for now its offset among the strings.
    void add(TupleTableSlot* slot) {
        slot_getallattrs(slot);
        for (size_t i = 0; i < positions_.size(); ++i) {
            const int position = positions_[i];
            Value value =
                slot->tts_isnull[position] ? absent(null) : operand_value(slot->tts_values[position], layouts_[i]);
            if (value.is_present() && holds_bytes(layouts_[i].storage)) value = keep(value);
            values_[i].push_back(value);
        }
        ++rows_;
    }

    [[nodiscard]] size_t bytes() const {
        return rows_ * std::max<size_t>(positions_.size(), 1) * sizeof(Value) + strings_.size();
    }

    StoredRows upload(QueryDevice& device) {
        StoredRows stored{static_cast<uint32_t>(rows_), {}, {}};
        const int64_t strings = address_of(device.upload(strings_.data(), strings_.size()));
        for (size_t i = 0; i < values_.size(); ++i) {
            Shape shape = Shape::integers(0, 0);
            for (Value& value : values_[i]) {
                if (holds_bytes(layouts_[i].storage)) value.low += strings;
                shape = shape.with(Shape::of(value), &value == values_[i].data());
            }
            stored.shapes.push_back(shape);
            stored.columns.push_back({upload_plane(device, values_[i], shape.low, &Value::low),
                                      upload_plane(device, values_[i], shape.high, &Value::high),
                                      upload_plane(device, values_[i], shape.tag, &Value::tag),
                                      {},
                                      false});
        }
        return stored;
    }

private:
    Value keep(Value value) {
        const Bytes text = unpack<Bytes>(value);
        if (text.size > kMaxOperandBytes) return absent(undecided);
        value.low = static_cast<int64_t>(strings_.size());
        strings_.insert(strings_.end(), text.data, text.data + text.size);
        return value;
    }

    template <class Field>
    static Plane upload_plane(QueryDevice& device, const Vector<Value>& values, Bounds bounds, Field Value::*field) {
        Vector<uint8_t> bytes(values.size() * bounds.width());
        Plane plane{bytes.data(), bounds.least, bounds.most, bounds.width()};
        for (uint32_t row = 0; row < values.size(); ++row) plane.store(row, values[row].*field);
        plane.data = device.upload(bytes.data(), bytes.size());
        return plane;
    }

    std::span<const int> positions_;
    Vector<TypeLayout> layouts_;
    Vector<Vector<Value>> values_;
    Vector<uint8_t> strings_;
    size_t rows_ = 0;
};

bool list_states(PlanState* state, void* list) {
    static_cast<Vector<PlanState*>*>(list)->push_back(state);
    return planstate_tree_walker(state, node_callback(list_states), list);
}

void copy_counts(PlanState* from, PlanState* to) {
    Vector<PlanState*> sources;
    Vector<PlanState*> targets;
    list_states(from, &sources);
    list_states(to, &targets);
    for (size_t i = 0; i < std::min(sources.size(), targets.size()); ++i)
        *targets[i]->instrument = *sources[i]->instrument;
}

}  // namespace

StoredRows read_host_rows(Engine& engine, PlanState* shown, std::span<const int> positions) {
    const EState& outer = *shown->state;
    HostColumns columns(shown->plan->targetlist, positions);
    if (!engine.device.is_working()) return columns.upload(engine.device);
    auto* statement = make<PlannedStmt>(*outer.es_plannedstmt);
    statement->planTree = shown->plan;
    const bool has_run = try_in_subtransaction([&] {
        QueryDesc* query =
            CreateQueryDesc(statement, outer.es_sourceText, outer.es_snapshot, InvalidSnapshot, None_Receiver,
                            outer.es_param_list_info, outer.es_queryEnv, outer.es_instrument);
        standard_ExecutorStart(query, EXEC_FLAG_SKIP_TRIGGERS);
        {
            const InContext in(query->estate->es_query_cxt);
            MemoryContext row_memory =
                AllocSetContextCreate(CurrentMemoryContext, "GpuQuery host row", ALLOCSET_DEFAULT_SIZES);
            while (limits::kHostBytes.allows(columns.bytes())) {
                TupleTableSlot* slot = ExecProcNode(query->planstate);
                if (TupIsNull(slot)) break;
                const InContext in_row(row_memory);
                columns.add(slot);
                MemoryContextReset(row_memory);
            }
            if (shown->instrument != nullptr) copy_counts(query->planstate, shown);
        }
        standard_ExecutorFinish(query);
        standard_ExecutorEnd(query);
        FreeQueryDesc(query);
    });
    if (!has_run) engine.device.fail("a plan on the host raised an error");
    if (!limits::kHostBytes.allows(columns.bytes())) engine.device.fail(limits::kHostBytes.refusal);
    return engine.device.is_working() ? columns.upload(engine.device)
                                      : HostColumns(shown->plan->targetlist, positions).upload(engine.device);
}

}  // namespace pg_gpu
