// A warp's registers, and applying a primitive to every row of a batch.
//
// A primitive's signature says all: its typed parameters are strict (a NULL or undecided operand gives that as
// the result, and the function is not called), while a plain Value parameter is passed whatever its state.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "kernels/base/warp.h"
#include "kernels/expression/primitives.h"
#include "kernels/expression/program.h"

namespace pg_gpu {

// Each register has a cell for each row of the batch. After them, each constant has one.
struct RegisterFile {
    int64_t* low;
    uint32_t cells;
    uint32_t batch_rows;
    uint32_t first_constant;

    PORTABLE static uint32_t bytes(uint32_t registers, uint32_t constants, uint32_t batch_rows) {
        return align_up<uint32_t>((registers * batch_rows + constants) * (2 * sizeof(int64_t) + 1), 8);
    }
    PORTABLE static RegisterFile place(void* memory, uint32_t registers, uint32_t constants, uint32_t batch_rows) {
        return {static_cast<int64_t*>(memory), registers * batch_rows + constants, batch_rows, registers * batch_rows};
    }

    [[nodiscard]] PORTABLE int64_t* high() const { return low + cells; }
    [[nodiscard]] PORTABLE uint8_t* tag() const { return reinterpret_cast<uint8_t*>(high() + cells); }

    [[nodiscard]] PORTABLE uint32_t cell(uint32_t operand, uint32_t row) const {
        return operand < kMaxRegisters ? operand * batch_rows + row : first_constant + operand - kMaxRegisters;
    }
    [[nodiscard]] PORTABLE Value read(uint32_t operand, uint32_t row) const {
        const uint32_t index = cell(operand, row);
        return {low[index], high()[index], tag()[index]};
    }
    template <bool kWide = true>
    PORTABLE void write(uint32_t index, Value value) const {
        low[index] = value.low;
        if constexpr (kWide) high()[index] = value.high;
        tag()[index] = value.tag;
    }
};

// What an instruction runs on.
struct Batch {
    RegisterFile registers;
    const Program* program;
    uint32_t rows;
    const Scratch* scratch;
    bool shares_row = false;  // among all lanes
};

template <class T>
struct Parameter {
    PORTABLE static uint8_t state(const Batch& batch, uint32_t operand, uint32_t row) {
        if constexpr (std::is_same_v<T, Value>) return 0;
        return batch.registers.tag()[batch.registers.cell(operand, row)] & kStateMask;
    }
    PORTABLE static T get(const Batch& batch, uint32_t operand, uint32_t row, int64_t /*immediate*/) {
        return unpack<T>(batch.registers.read(operand, row));
    }
};

template <class Contents>
struct Parameter<Long<Contents>> {
    PORTABLE static uint8_t state(const Batch& batch, uint32_t operand, uint32_t row) {
        const uint8_t tag = batch.registers.tag()[batch.registers.cell(operand, row)];
        return tag == kOversizedTag ? 0 : tag & kStateMask;
    }
    PORTABLE static Long<Contents> get(const Batch& batch, uint32_t operand, uint32_t row, int64_t /*immediate*/) {
        return {unpack<Contents>(batch.registers.read(operand, row))};
    }
};

struct ParameterOfInstruction {
    PORTABLE static uint8_t state(const Batch& /*batch*/, uint32_t /*operand*/, uint32_t /*row*/) { return 0; }
};

template <>
struct Parameter<Immediate> : ParameterOfInstruction {
    PORTABLE static Immediate get(const Batch& /*batch*/, uint32_t /*operand*/, uint32_t /*row*/, int64_t immediate) {
        return {immediate};
    }
};

template <class T>
struct Parameter<Table<T>> : ParameterOfInstruction {
    PORTABLE static Table<T> get(const Batch& batch, uint32_t /*operand*/, uint32_t /*row*/, int64_t immediate) {
        return {at_offset<T>(batch.program, immediate)};
    }
};

template <>
struct Parameter<Scratch> : ParameterOfInstruction {
    PORTABLE static Scratch get(const Batch& batch, uint32_t /*operand*/, uint32_t /*row*/, int64_t /*immediate*/) {
        return *batch.scratch;
    }
};

template <>
struct Parameter<Effort> : ParameterOfInstruction {
    PORTABLE static Effort get(const Batch& /*batch*/, uint32_t /*operand*/, uint32_t /*row*/, int64_t /*immediate*/) {
        return {};
    }
};

template <uint32_t kBytes>
struct Parameter<Team<kBytes>> : ParameterOfInstruction {
    PORTABLE static Team<kBytes> get(const Batch& batch, uint32_t /*operand*/, uint32_t /*row*/,
                                     int64_t /*immediate*/) {
        return {batch.shares_row};
    }
};

// A parameter for the time of one batch.
template <class T>
struct BatchParameter {
    PORTABLE BatchParameter(const Batch& /*batch*/, int64_t /*immediate*/) {}
    [[nodiscard]] PORTABLE T get(const Batch& batch, uint32_t operand, uint32_t row, int64_t immediate) const {
        return Parameter<T>::get(batch, operand, row, immediate);
    }
};

// These tables are small, and have nothing after them. Left in memory, each would be read again after every store.
template <class T>
requires(std::is_same_v<T, Plane> || std::is_same_v<T, Column> || std::is_same_v<T, KeyIndex> ||
         std::is_same_v<T, KeyRange> || std::is_same_v<T, RowMarks> || std::is_same_v<T, GroupKeys> ||
         std::is_same_v<T, GroupHash>) struct BatchParameter<Table<T>> {
    T table;

    PORTABLE BatchParameter(const Batch& batch, int64_t immediate) : table(*at_offset<T>(batch.program, immediate)) {}
    [[nodiscard]] PORTABLE Table<T> get(const Batch& /*batch*/, uint32_t /*operand*/, uint32_t /*row*/,
                                        int64_t /*immediate*/) const {
        return {&table};
    }
};

template <class T>
constexpr uint32_t kSharedBytes = 0;
template <uint32_t kBytes>
constexpr uint32_t kSharedBytes<Team<kBytes>> = kBytes;

template <auto kFunction, class Signature = decltype(kFunction)>
struct Application;

template <auto kFunction, class Result, class... Parameters>
struct Application<kFunction, Result (*)(Parameters...)> {
    static constexpr uint32_t kLeastSharedBytes = warp::kLanes == 1 ? 0 : (kSharedBytes<Parameters> | ...);

    template <size_t... kIndex>
    ROW_LOOP static void run(const Batch batch, const Instruction instruction, std::index_sequence<kIndex...>,
                             const BatchParameter<Parameters>... parameters) {
        const uint32_t operands[] = {(kIndex < 3 ? instruction.operands[kIndex % 3] : 0U)...};
        const auto state = [&](uint32_t row) {
            return static_cast<uint8_t>((Parameter<Parameters>::state(batch, operands[kIndex], row) | ...));
        };
        const auto apply = [&](const Batch& some, uint32_t row) {
            return pack<Result>(kFunction(parameters.get(some, operands[kIndex], row, instruction.immediate)...));
        };
        if constexpr (kLeastSharedBytes == 0) {
            NO_UNROLL
            for (uint32_t row = warp::lane(); row < batch.rows; row += warp::kLanes) {
                Value result{0, 0, state(row)};
                if (result.tag == 0) result = apply(batch, row);
                batch.registers.write<Codec<Result>::kWide>(instruction.result * batch.registers.batch_rows + row,
                                                            result);
            }
        } else {
            run_with_teams(batch, instruction, state, apply);
        }
    }

    // A lane's registers are otherwise its own, so the others wait before they read them and before it writes.
    template <class State, class Apply>
    PORTABLE static void run_with_teams(const Batch& batch, const Instruction& instruction, State state, Apply apply) {
        const Batch shared{batch.registers, batch.program, batch.rows, batch.scratch, true};
        warp::sync();
        NO_UNROLL
        for (uint32_t first = 0; first < batch.rows; first += warp::kLanes) {
            const uint32_t row = first + warp::lane();
            Value result{0, 0, row < batch.rows ? state(row) : kNullTag};
            const bool is_long =
                result.tag == 0 && batch.registers.read(instruction.operands[0], row).high >= kLeastSharedBytes;
            if (result.tag == 0 && !is_long) result = apply(batch, row);
            NO_UNROLL
            for (uint32_t rest = warp::ballot(is_long); rest != 0; rest &= rest - 1) {
                const Value found = apply(shared, first + lowest_bit(rest));
                if (warp::lane() == lowest_bit(rest)) result = found;
            }
            warp::sync();
            if (row < batch.rows)
                batch.registers.write<Codec<Result>::kWide>(instruction.result * batch.registers.batch_rows + row,
                                                            result);
        }
    }

    ROW_LOOP static void run(const Batch& batch, const Instruction& instruction) {
        run(batch, instruction, std::index_sequence_for<Parameters...>{},
            BatchParameter<Parameters>(batch, instruction.immediate)...);
    }
    OUTLINED static void call(Batch batch, const Instruction instruction) {
        batch.registers.low = as_shared(batch.registers.low);
        batch.shares_row = false;
        run(batch, instruction);
    }
};

template <auto kFunction>
struct Named {};

template <int kIndex, auto kFunction>
struct Listed {};

template <class List, class Indexes = std::make_integer_sequence<int, List::kCount>>
struct PrimitiveTable;

template <auto... kFunctions, int... kIndex>
struct PrimitiveTable<PrimitiveList<kFunctions...>, std::integer_sequence<int, kIndex...>>
    : Listed<kIndex, kFunctions>... {
    template <auto kFunction>
    static constexpr int index_of() {
        constexpr std::array<bool, sizeof...(kFunctions)> kMatches = {
            std::is_same_v<Named<kFunction>, Named<kFunctions>>...};
        constexpr auto kFound = std::find(kMatches.begin(), kMatches.end(), true) - kMatches.begin();
        static_assert(kFound < sizeof...(kFunctions), "list it in kernels/expression/primitives.h");
        return kFound;
    }
};

template <auto kFunction>
constexpr uint16_t kOpcode = kFirstPrimitive + PrimitiveTable<Primitives>::index_of<kFunction>();

constexpr int kBasicPrimitives = PrimitiveTable<Primitives>::index_of<in_bytes_set>() + 1;
constexpr int kQueryPrimitives = PrimitiveTable<Primitives>::index_of<same_key>() + 1;

constexpr Repertoire repertoire_of(uint16_t opcode) {
    if (opcode == kKeepRoughTop) return Repertoire::kAll;
    if (opcode < kFirstPrimitive) return opcode < kEnd ? Repertoire::kBasic : Repertoire::kQuery;
    return opcode < kFirstPrimitive + kBasicPrimitives   ? Repertoire::kBasic
           : opcode < kFirstPrimitive + kQueryPrimitives ? Repertoire::kQuery
                                                         : Repertoire::kAll;
}

// Whether its time depends on the size of its operands.
constexpr bool may_be_slow(uint16_t opcode) {
    return opcode >= kOpcode<like> || (opcode >= kOpcode<in_integer_set> && opcode <= kOpcode<in_bytes_set>) ||
           (opcode >= kOpcode<keep_bytes> && opcode <= kOpcode<same_key>);
}

constexpr bool reads_strings(uint16_t opcode) { return opcode >= kOpcode<like> || opcode == kOpcode<run_automaton>; }
constexpr bool is_costly(uint16_t opcode) { return opcode >= kOpcode<matches_search>; }

template <int kIndex, auto kFunction>
Application<kFunction> application_at(const Listed<kIndex, kFunction>* table);

// A binary search over the opcodes, which is uniform across the warp and paid once for the batch.
// The first `kInline` primitives are part of the caller's code.
template <int kFirst, int kLimit, int kInline = kBasicPrimitives>
PORTABLE void apply_primitive(const Batch& batch, const Instruction& instruction) {
    if constexpr (kLimit - kFirst == 1) {
        using Chosen = decltype(application_at<kFirst>(static_cast<PrimitiveTable<Primitives>*>(nullptr)));
        if constexpr (kFirst < kInline) {
            Chosen::run(batch, instruction);
        } else {
            Chosen::call(batch, instruction);
        }
    } else if (instruction.opcode < kFirstPrimitive + (kFirst + kLimit) / 2) {
        apply_primitive<kFirst, (kFirst + kLimit) / 2, kInline>(batch, instruction);
    } else {
        apply_primitive<(kFirst + kLimit) / 2, kLimit, kInline>(batch, instruction);
    }
}

}  // namespace pg_gpu
