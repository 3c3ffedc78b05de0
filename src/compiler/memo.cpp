#include "src/compiler/memo.h"

#include "src/compiler/lists.h"
#include "src/node_walk.h"

extern "C" {
#include "optimizer/optimizer.h"
}

namespace pg_gpu {

const Var* Memo::column_of(const Node* clause) {
    const Var* column = nullptr;
    const bool has_more = any_node(clause, [&](const Node* node) {
        if (!IsA(node, Var)) {
            return IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, PlaceHolderVar) ||
                   IsA(node, CoerceToDomain);
        }
        if (column == nullptr) column = as<Var>(node);
        return column->varattno <= 0 || column->varattno != as<Var>(node)->varattno;
    });
    if (has_more || column == nullptr || contain_mutable_functions(as<Node>(clause))) return nullptr;
    return TypeLayout::of(column->vartype).storage == Storage::kVarlena ? column : nullptr;
}

bool Memo::learn(NullableDatum value, bool passes) {
    if (value.isnull) return std::exchange(of_null_, boolean(passes)).is_undecided();
    // The device cannot read these, so it would never ask.
    if (answers_.size() == kMaxValues || is_toasted(value.value)) return false;
    const Bytes text = unpack<Bytes>(stored_value(value.value, {InvalidOid, Storage::kVarlena, -1, Attribute::kNone}));
    const uint64_t hash = hash_bytes(text);
    auto place =
        std::partition_point(answers_.begin(), answers_.end(), [&](const Answer& one) { return one.hash < hash; });
    for (; place != answers_.end() && place->hash == hash; ++place) {
        if (same_bytes(bytes_of(*place), text)) return false;
    }
    if (bytes_.size() + text.size > kMaxBytes) return false;
    answers_.insert(place, {hash, static_cast<uint32_t>(bytes_.size()), text.size, passes});
    bytes_.insert(bytes_.end(), text.data, text.data + text.size);
    return true;
}

void Memo::forget() {
    answers_ = Vector<Answer>(answers_.get_allocator());
    bytes_ = Vector<uint8_t>(1, bytes_.get_allocator());
    of_null_ = absent(undecided);
}

Operand Memo::translate(Translator& translator) const {
    ProgramBuilder& builder = translator.builder();
    const Operand value = translator.translate(as<Node>(column_));
    Operand verdict = Operand::of(absent(undecided));
    for (const bool passes : {false, true}) {
        Vector<Value> members;
        for (const Answer& answer : answers_) {
            if (answer.passes == passes) members.push_back(pack(bytes_of(answer)));
        }
        const Operand is_member =
            builder.apply(op<in_bytes_set>, {builder.share(value)}, add_set(builder, members, op<in_bytes_set>));
        verdict = builder.apply(op<choose>, {is_member, Operand::of(boolean(passes)), verdict});
    }
    return builder.apply(op<choose>, {builder.apply(op<is_null>, {value}), Operand::of(of_null_), verdict});
}

}  // namespace pg_gpu
