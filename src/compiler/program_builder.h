// Assembles a program: registers, constants, tables and instructions. It knows nothing of SQL.
//
// A builder that meets a limit, or is told to refuse, remembers the first reason and goes on returning harmless
// operands, so callers need not check each step.
#pragma once

#include "kernels/group/accumulate.h"
#include "src/compiler/limits.h"

namespace pg_gpu {

// A primitive of kernels/expression/primitives.h, or none.
struct Primitive {
    enum Result : uint8_t { kNumber, kBytes, kBounded, kOperand };  // kOperand: a Value of any type

    uint16_t opcode;
    Result result;
    bool makes_strings;
    bool searches;

    constexpr explicit operator bool() const { return opcode != 0; }
    bool operator==(const Primitive& other) const = default;
};

template <class Result, class... Types>
constexpr bool kIsOneOf = ((std::is_same_v<Result, Types> || std::is_same_v<Result, Maybe<Types>>) || ...);

template <class Result, class... Parameters>
constexpr Primitive describe_primitive(uint16_t opcode, Result (* /*function*/)(Parameters...)) {
    const Primitive::Result result = kIsOneOf<Result, Bytes, Json> ? Primitive::kBytes
                                     : kIsOneOf<Result, Bounded>   ? Primitive::kBounded
                                     : kIsOneOf<Result, Value>     ? Primitive::kOperand
                                                                   : Primitive::kNumber;
    return {opcode, result, (std::is_same_v<Parameters, Scratch> || ...), (std::is_same_v<Parameters, Effort> || ...)};
}

template <auto kFunction>
constexpr Primitive op = describe_primitive(kOpcode<kFunction>, kFunction);

// A register or a constant. Using a register as an operand gives up one share of it.
struct Operand {
    static constexpr uint8_t kConstant = 0xFF;
    // A bounded value is held as a Bounded, even if its SQL type is numeric.
    enum class Accuracy : uint8_t { kExact, kBoundedFloat, kBoundedDecimal };

    uint8_t register_number;
    Constant constant;  // bytes are at their address in this process
    Accuracy accuracy = Accuracy::kExact;

    static Operand of(Value value, bool is_bytes = false) {
        return {kConstant, {value, is_bytes && value.is_present()}};
    }
    [[nodiscard]] bool is_constant() const { return register_number == kConstant; }
};

class ProgramBuilder {
public:
    ProgramBuilder() : data_(sizeof(Program)) {}

    // With constant operands this computes the result at once.
    Operand apply(Primitive operation, std::span<const Operand> operands, int64_t immediate = 0);
    Operand apply(Primitive operation, std::initializer_list<Operand> operands, int64_t immediate = 0) {
        return apply(operation, std::span(operands.begin(), operands.size()), immediate);
    }
    // The same, but never at once: for a primitive whose table has device addresses.
    Operand apply_on_device(Primitive operation, std::span<const Operand> operands, int64_t immediate);

    // If `result` has just come from `old`, and has no other user, makes it come from `replacement` instead.
    bool replace_last(Operand result, Primitive old, Primitive replacement);
    Operand load(Opcode opcode, uint32_t column);
    Operand share(Operand operand);
    void release(Operand operand);

    // For between clauses.
    void release_all() { shares_ = {}; }
    // An instruction with one operand and no result.
    void consume(Opcode opcode, Operand operand);
    void filter(Operand verdict) { consume(kFilter, verdict); }
    void accumulate(Accumulation table, Operand cell, std::span<const Operand> values);
    void end_sink() { emit({kEnd, 0, {}, 0}); }
    void retire_undecided();
    void add_test(RangeTest test);

    // Adds zeroed room for a table, and returns its offset. Pointers into tables last until the next is added.
    int64_t add_table(size_t bytes);
    int64_t add_table(std::span<const uint8_t> contents);
    template <class T>
    T* table(int64_t offset) {
        return at_offset<T>(data_.data(), offset);
    }
    bool check_room(size_t bytes) { return check(limits::kProgramBytes, data_.size() + bytes); }

    Operand refuse(const char* reason);
    // Refuses a count that is past its limit. Returns whether nothing has been refused.
    bool check(const Limit& limit, size_t count);
    [[nodiscard]] const char* refusal() const { return refusal_; }
    [[nodiscard]] bool makes_strings() const { return string_makers_ > 0; }

    // For taking back a clause that was refused.
    struct Checkpoint {
        size_t data;
        size_t instructions;
        size_t operations;
        size_t constants;
    };
    [[nodiscard]] Checkpoint checkpoint() const {
        return {data_.size(), instructions_.size(), operation_count_, constants_.size()};
    }
    void roll_back(const Checkpoint& checkpoint);
    // For tables that served only to compute a constant.
    void drop_tables_since(const Checkpoint& checkpoint) { data_.resize(checkpoint.data); }

    // Ends the program with kKeepTop or kKeepRoughTop. `start` is from before the rank was computed.
    void keep_top(Opcode opcode, Operand rank, uint32_t wanted, const Checkpoint& start);

    [[nodiscard]] const Program* finish() const;

private:
    uint8_t encode(const Operand& operand);
    Operand emit_with_result(Instruction instruction);
    void emit(const Instruction& instruction);

    Vector<uint8_t> data_;  // the header, tables and the bytes of constants
    Vector<RangeTest> tests_;
    size_t test_count_ = 0;  // before merging, which depends on values that the planner does not know
    Vector<Instruction> instructions_;
    size_t operation_count_ = 0;  // the instructions that the clauses need
    Vector<Constant> constants_;
    std::array<uint16_t, kMaxRegisters> shares_{};
    Program header_{};
    int string_makers_ = 0;  // it may count instructions that were taken back
    const char* refusal_ = nullptr;
};

}  // namespace pg_gpu
