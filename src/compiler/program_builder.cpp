#include "src/compiler/program_builder.h"

#include "kernels/catalog.h"
#include "src/queue/request.h"

namespace pg_gpu {

Operand ProgramBuilder::refuse(const char* reason) {
    if (refusal_ == nullptr) refusal_ = reason;
    return Operand::of(absent(undecided));
}

bool ProgramBuilder::check(const Limit& limit, size_t count) {
    if (!limit.allows(count)) refuse(limit.refusal);
    return refusal_ == nullptr;
}

int64_t ProgramBuilder::add_table(size_t bytes) {
    check_room(bytes);
    const size_t offset = align_up<size_t>(data_.size(), 8);
    data_.resize(offset + bytes);
    return static_cast<int64_t>(offset);
}

int64_t ProgramBuilder::add_table(std::span<const uint8_t> contents) {
    const int64_t offset = add_table(contents.size());
    std::copy(contents.begin(), contents.end(), table<uint8_t>(offset));
    return offset;
}

uint8_t ProgramBuilder::encode(const Operand& operand) {
    if (!operand.is_constant()) return operand.register_number;
    Constant constant = operand.constant;
    if (constant.is_bytes) {
        const Bytes bytes = unpack<Bytes>(constant.value);
        if (!check(limits::kConstantBytes, bytes.size) || !check_room(bytes.size)) return 0;
        constant.value.low = add_table({bytes.data, bytes.size});
    }
    auto found = std::find_if(constants_.begin(), constants_.end(), [&](const Constant& other) {
        return other.value.low == constant.value.low && other.value.high == constant.value.high &&
               other.value.tag == constant.value.tag && other.is_bytes == constant.is_bytes;
    });
    if (found == constants_.end()) {
        if (!check(limits::kConstants, constants_.size() + 1)) return 0;
        found = constants_.insert(found, constant);
    }
    return static_cast<uint8_t>(kMaxRegisters + (found - constants_.begin()));
}

void ProgramBuilder::emit(const Instruction& instruction) {
    if (!check(limits::kOperations, ++operation_count_)) return;
    // A look at the clock after every instruction would slow short programs by a fifth.
    constexpr size_t kOperationsBetweenPauses = 32;
    if (operation_count_ % kOperationsBetweenPauses == 0 ||
        (!instructions_.empty() && may_be_slow(instructions_.back().opcode)))
        instructions_.push_back({kMayPause, 0, {}, 0});
    instructions_.push_back(instruction);
}

Operand ProgramBuilder::emit_with_result(Instruction instruction) {
    auto* const unused = std::find(shares_.begin(), shares_.end(), 0);
    if (unused == shares_.end()) return refuse(limits::kRegisters.refusal);
    *unused = 1;
    instruction.result = static_cast<uint8_t>(unused - shares_.begin());
    emit(instruction);
    if (refusal_ == nullptr) header_.register_count = std::max(header_.register_count, instruction.result + 1U);
    return {instruction.result, {}};
}

Operand ProgramBuilder::apply(Primitive operation, std::span<const Operand> operands, int64_t immediate) {
    if (refusal_ != nullptr) return refuse(nullptr);
    const auto is_constant = [](const Operand& operand) { return operand.is_constant(); };
    if (operation.result != Primitive::kOperand && !operation.makes_strings &&
        std::all_of(operands.begin(), operands.end(), is_constant)) {
        std::array<Value, 3> values{};
        for (size_t i = 0; i < operands.size(); ++i) values[i] = operands[i].constant.value;
        return Operand::of(
            apply_on_host({operation.opcode, 0, {}, immediate}, values.data(), operands.size(), table<Program>(0)),
            operation.result == Primitive::kBytes);
    }
    return apply_on_device(operation, operands, immediate);
}

Operand ProgramBuilder::apply_on_device(Primitive operation, std::span<const Operand> operands, int64_t immediate) {
    Instruction instruction{operation.opcode, 0, {}, immediate};
    for (size_t i = 0; i < operands.size(); ++i) {
        instruction.operands[i] = encode(operands[i]);
        release(operands[i]);
    }
    string_makers_ += static_cast<int>(operation.makes_strings);
    header_.searches = header_.searches || operation.searches;
    return emit_with_result(instruction);
}

bool ProgramBuilder::replace_last(Operand result, Primitive old, Primitive replacement) {
    if (refusal_ != nullptr || result.is_constant() || shares_[result.register_number] != 1) return false;
    Instruction& last = instructions_.back();
    if (last.opcode != old.opcode || last.result != result.register_number) return false;
    last.opcode = replacement.opcode;
    string_makers_ += static_cast<int>(replacement.makes_strings) - static_cast<int>(old.makes_strings);
    return true;
}

Operand ProgramBuilder::load(Opcode opcode, uint32_t column) { return emit_with_result({opcode, 0, {}, column}); }

Operand ProgramBuilder::share(Operand operand) {
    if (!operand.is_constant()) ++shares_[operand.register_number];
    return operand;
}

void ProgramBuilder::release(Operand operand) {
    if (!operand.is_constant()) --shares_[operand.register_number];
}

void ProgramBuilder::consume(Opcode opcode, Operand operand) {
    emit({opcode, 0, {encode(operand)}, 0});
    release(operand);
}

void ProgramBuilder::accumulate(Accumulation table, Operand cell, std::span<const Operand> values) {
    for (size_t i = 0; i < values.size(); ++i) table.accumulators[i].operand = encode(values[i]);
    emit({kAccumulate, 0, {encode(cell)}, add_table({at_offset<uint8_t>(&table, 0), sizeof(table)})});
    release(cell);
    for (const Operand& value : values) release(value);
}

void ProgramBuilder::retire_undecided() { emit({kRetireUndecided, 0, {}, 0}); }

void ProgramBuilder::keep_top(Opcode opcode, Operand rank, uint32_t wanted, const Checkpoint& start) {
    emit({opcode, 0, {encode(rank)}, 0});
    if (refusal_ != nullptr) return;
    header_.top_rows = wanted;
    header_.top_start = static_cast<uint32_t>(start.instructions);
}

void ProgramBuilder::add_test(RangeTest test) {
    if (!check(limits::kRangeTests, test_count_ + 1)) return;
    ++test_count_;
    for (RangeTest& other : tests_) {
        if (other.column == test.column && other.kind == RangeTest::kInside && test.kind == RangeTest::kInside) {
            other.first = std::max(other.first, test.first);
            other.last = std::min(other.last, test.last);
            return;
        }
    }
    tests_.push_back(test);
}

void ProgramBuilder::roll_back(const Checkpoint& checkpoint) {
    data_.resize(checkpoint.data);
    instructions_.resize(checkpoint.instructions);
    operation_count_ = checkpoint.operations;
    constants_.resize(checkpoint.constants);
    shares_ = {};
    refusal_ = nullptr;
}

const Program* ProgramBuilder::finish() const {
    BlockLayout layout;
    layout.add<uint8_t>(data_.size());
    Program header = header_;
    for (const Instruction& instruction : instructions_) {
        header.repertoire = std::max(header.repertoire, repertoire_of(instruction.opcode));
        header.reads_strings = header.reads_strings || reads_strings(instruction.opcode);
        header.is_costly = header.is_costly || is_costly(instruction.opcode);
    }
    header.makes_strings = string_makers_ > 0 && header.repertoire == Repertoire::kAll;
    header.tests = layout.add<RangeTest>(tests_.size()).narrowed();
    header.instructions = layout.add<Instruction>(instructions_.size()).narrowed();
    header.constants = layout.add<Constant>(constants_.size()).narrowed();
    header.size = static_cast<uint32_t>(layout.size());
    void* block = palloc0(header.size);
    memcpy(block, data_.data(), data_.size());
    std::copy(tests_.begin(), tests_.end(), header.tests.in(block));
    std::copy(instructions_.begin(), instructions_.end(), header.instructions.in(block));
    std::copy(constants_.begin(), constants_.end(), header.constants.in(block));
    return new (block) Program(header);
}

}  // namespace pg_gpu
