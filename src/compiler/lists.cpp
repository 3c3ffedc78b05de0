#include "src/compiler/lists.h"

#include "src/compiler/arrays.h"
#include "src/compiler/json_paths.h"
#include "src/node_walk.h"

extern "C" {
#include "nodes/makefuncs.h"
}

namespace pg_gpu {
namespace {

uint64_t hash_member(Value member, Primitive in_set) {
    if (in_set == op<in_bytes_set>) return hash_bytes(unpack<Bytes>(member));
    return in_set == op<in_wide_set> ? hash_wide(member) : mix_hash(0, member.low);
}

// A lookup compares a value with each member up to the next empty slot. That is many only if they were made to collide.
size_t longest_lookup(std::span<const Value> slots, bool has_bytes) {
    size_t longest = 0;
    size_t steps = 0;
    for (int lap = 0; lap < 2; ++lap) {  // a lookup may wrap around
        for (const Value& slot : slots) {
            steps = slot.tag == ValueSet::kEmptySlot ? 0 : steps + 1 + (has_bytes ? slot.high / 8 : 0);
            longest = std::max(longest, steps);
        }
    }
    return longest;
}

}  // namespace

int64_t add_set(ProgramBuilder& builder, const Vector<Value>& values, Primitive in_set) {
    const bool has_bytes = in_set == op<in_bytes_set>;
    const size_t slot_count = std::bit_ceil(values.size() + values.size() / 4 + 4);
    size_t used = sizeof(ValueSet) + slot_count * sizeof(Value);
    size_t bytes = used;
    for (const Value& value : values) bytes += has_bytes && value.is_present() ? value.high : 0;
    if (!builder.check_room(bytes)) return 0;

    const int64_t offset = builder.add_table(bytes);
    auto* set = builder.table<ValueSet>(offset);
    auto* slots = at_offset<Value>(set, sizeof(ValueSet));
    set->slot_mask = static_cast<uint32_t>(slot_count - 1);
    std::fill_n(slots, slot_count, Value{0, 0, ValueSet::kEmptySlot});
    for (Value value : values) {
        CHECK_FOR_INTERRUPTS();
        if (!value.is_present()) {
            set->miss_state |= value.tag & kStateMask;
            continue;
        }
        const Maybe<bool> is_repeat = has_bytes                   ? in_bytes_set(unpack<Bytes>(value), {set})
                                      : in_set == op<in_wide_set> ? in_wide_set(value, {set})
                                                                  : in_integer_set(value.low, {set});
        if (is_repeat.is_present() && is_repeat.value) continue;
        uint32_t slot = finish_hash(hash_member(value, in_set)) & set->slot_mask;
        while (slots[slot].tag != ValueSet::kEmptySlot) slot = (slot + 1) & set->slot_mask;
        if (has_bytes) {
            memcpy(at_offset<uint8_t>(set, used), unpack<Bytes>(value).data, value.high);
            value.low = static_cast<int64_t>(std::exchange(used, used + value.high));
        }
        slots[slot] = value;
    }
    builder.check(limits::kLookupSteps, longest_lookup({slots, slot_count}, has_bytes));
    return offset;
}

namespace {

Operand look_up(Translator& translator, const Ordering& ordering, Operand subject, const Elements& elements) {
    const Order& order = *ordering.order;
    ProgramBuilder& builder = translator.builder();
    const TypeLayout layout = TypeLayout::of(elements.type);
    Vector<Value> members;
    const ProgramBuilder::Checkpoint before = builder.checkpoint();
    const int64_t immediate = translator.immediate_for(ordering.right, elements.type);
    for (int i = 0; i < elements.count; ++i) {
        CHECK_FOR_INTERRUPTS();
        Operand element = Translator::literal({elements.values[i], elements.nulls[i]}, layout);
        if (ordering.right.operation) element = translator.apply_with(ordering.right.operation, {element}, immediate);
        members.push_back(translator.apply(order.canonical, element).constant.value);
    }
    builder.drop_tables_since(before);
    if (order.is_collated) simplify_json_text(builder, subject, members);
    const Operand probe = translator.apply(order.canonical, translator.apply(ordering.left, subject, elements.type));
    return translator.apply_with(order.in_set, {probe}, add_set(builder, members, order.in_set));
}

// Applies the operator to each element in turn. PostgreSQL evaluates the subject and every element before any
// comparison, so none of their errors may be lost to an early answer.
Operand test_each(Translator& translator, const ScalarArrayOpExpr* test, Operand subject, const List* elements) {
    ProgramBuilder& builder = translator.builder();
    Operand result = Operand::of(boolean(!test->useOr));
    for (const Node* element : each(elements)) {
        if (builder.refusal() != nullptr) break;
        const std::array<Argument, 2> arguments = {
            {{nullptr, builder.share(subject), exprType(each(test->args)[0])}, {element, {}, exprType(element)}}};
        const Operand verdict = translator.call_operator(test->opno, {arguments, test->inputcollid});
        result = builder.apply(test->useOr ? op<logical_or> : op<logical_and>, {result, builder.share(verdict)});
        result = builder.apply(op<after_evaluating>, {result, verdict});
    }
    return builder.apply(op<after_evaluating>, {result, subject});
}

}  // namespace

Operand translate_list_test(Translator& translator, const ScalarArrayOpExpr* test) {
    const Node* array = without_relabeling(each(test->args)[1]);
    const Operand subject = translator.translate(each(test->args)[0]);
    if (IsA(array, ArrayExpr) && !as<ArrayExpr>(array)->multidims) {
        return test_each(translator, test, subject, as<ArrayExpr>(array)->elements);
    }
    const ScanConstant* constant = translator.constant_of(array);
    if (constant == nullptr) return translate_element_test(translator, test, subject);

    // An unknown array stands in for its own elements: all are undecided, but the operator is checked.
    if (!constant->is_known) return test_each(translator, test, subject, lappend(NIL, as<Node>(array)));
    if (constant->value.isnull) {
        return translator.builder().apply(op<after_evaluating>, {Operand::of(absent(null)), subject});
    }

    const Elements elements(translator.builder(), constant->value.value);
    const std::optional<Comparison> comparison = find_comparison(test->opno);
    const bool can_look_up = elements.count > 0 && subject.accuracy == Operand::Accuracy::kExact;
    if (can_look_up && comparison && comparison->ordering->order->in_set &&
        comparison->relations == (test->useOr ? kEqual : kLess | kGreater)) {
        translator.check_collation(*comparison, test->inputcollid);
        const Operand found = look_up(translator, *comparison->ordering, subject, elements);
        return test->useOr ? found : translator.builder().apply(op<logical_not>, {found});
    }
    List* literals = NIL;
    if (!translator.builder().check(limits::kOperations, elements.count)) return translator.refuse(nullptr);
    for (int i = 0; i < elements.count; ++i) {
        literals = lappend(literals, makeConst(elements.type, -1, test->inputcollid, elements.length,
                                               elements.values[i], elements.nulls[i], elements.by_value));
    }
    return test_each(translator, test, subject, literals);
}

}  // namespace pg_gpu
