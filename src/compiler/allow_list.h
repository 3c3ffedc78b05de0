// The one list of what may run on a device. Whatever is not here stays on the host.
#pragma once

#include "src/compiler/program_builder.h"

namespace pg_gpu {

class Translator;
struct Call;

// What a primitive takes from its instruction.
enum class Given : uint8_t {
    kNothing,
    kEncoding,
    kSessionZone,
    kEnumRanks,
    kEnumNames,
    kIsoDates,  // nothing, but DateStyle must be ISO
};

struct RecipeStep {
    Primitive operation{};
    Given given = Given::kNothing;

    constexpr RecipeStep() = default;
    constexpr RecipeStep(Primitive what, Given with = Given::kNothing) : operation(what), given(with) {}  // NOLINT
};

// How to translate a call of a built-in function.
struct Recipe {
    Oid function;
    RecipeStep step{};  // applied to the arguments; if there is none, the result is the first argument
    RecipeStep then{};  // applied to the result
    Operand (*translate)(Translator&, const Call&) = nullptr;  // takes the place of `step`, which it is given
    RecipeStep first{};                                        // applied to the first argument beforehand
    bool searches_text = false;                                // so its collation must be deterministic
};

// How to cast a type to and from text.
struct TextCast {
    Oid type;
    RecipeStep from_text;
    RecipeStep to_text{};
    Primitive from_json_text{};  // with the next, a short cut for the result of ->>
    Primitive from_decimal{};
};

// How values of one kind are compared and looked up.
struct Order {
    Primitive compare;
    Primitive canonical;  // gives equal values equal bits, if they do not have them already
    Primitive in_set;
    bool is_collated;

    [[nodiscard]] constexpr bool has_order() const { return compare != op<compare_json>; }
};

// How to compare two types, keyed by their B-tree support function. It serves all their comparison operators.
struct Ordering {
    Oid function;
    const Order* order;
    RecipeStep left{};  // brings each side to the kind that `order` compares
    RecipeStep right{};
};

struct Comparison {
    const Ordering* ordering;
    uint8_t relations;

    [[nodiscard]] bool is_equality() const { return relations == kEqual || relations == (kLess | kGreater); }
};

const Recipe* find_recipe(Oid function);
std::optional<Comparison> find_comparison(Oid operator_oid);
// For an operator that the planner has found on the list.
Comparison comparison_of(Oid operator_oid);
const Ordering* find_ordering(Oid type);  // of a type with itself
const TextCast* find_text_cast(Oid type);

std::span<const Recipe> all_recipes();
std::span<const Ordering> all_orderings();
std::span<const TextCast> all_text_casts();

}  // namespace pg_gpu
