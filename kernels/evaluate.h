// The qualifier's second kernel: runs a program's instructions on the rows that the range tests left.
// It packs a tile's rows into dense batches, so that a costly clause pays only for the rows that reach it.
#pragma once

#include "kernels/groups.h"
#include "kernels/select.h"
#include "kernels/top_rows.h"

namespace pg_gpu {

// The start of a warp's shared memory. Its registers follow.
struct TileWorkspace {
    static constexpr uint16_t kUndecidedRow = 0x8000;
    static constexpr uint16_t kRowMask = kTileRows - 1;

    uint16_t rows[kTileRows];
    uint32_t selected[kTileWords];
    uint32_t undecided[kTileWords];
    alignas(8) uint32_t scratch_used;
};

PORTABLE uint32_t evaluate_shared_bytes(const Program& program, uint32_t batch_rows) {
    return sizeof(TileWorkspace) + RegisterFile::bytes(program.register_count, program.constants.count, batch_rows);
}

// Takes a tile's rows through the program a clause at a time. Each clause leaves the list of rows packed.
class TileEvaluator {
public:
    PORTABLE TileEvaluator(const Job& job, uint32_t worker, const Tile& tile, TileWorkspace& workspace, Batch batch)
        : job_(job), worker_(worker), tile_(tile), workspace_(workspace), batch_(batch) {}

    template <bool kBasic>
    PORTABLE void run(uint32_t count, bool has_undecided) {
        has_undecided_ = has_undecided;
        for (uint32_t start = job_.first_instruction; start < job_.program->instructions.count && count > 0;) {
            if (!has_undecided_ && job_.program->instructions.in(job_.program)[start].opcode == kRetireUndecided) {
                ++start;
                continue;
            }
            uint32_t next = start;
            kept_ = 0;
            for (uint32_t first = 0; first < count; first += job_.batch_rows) {
                rows_ = workspace_.rows + first;
                batch_.rows = lesser(count - first, job_.batch_rows);
                next = run_clause<kBasic>(start);
            }
            start = next;
            count = kept_;
        }
        for (uint32_t i = warp::lane(); i < count; i += warp::kLanes) pass(workspace_.rows[i]);
    }

private:
    // Runs the batch from an instruction up to the next that drops rows, and returns the index after that.
    template <bool kBasic>
    PORTABLE uint32_t run_clause(uint32_t index) {
        if (!kBasic && job_.program->makes_strings) empty_scratch();
        for (const Instruction* instructions = job_.program->instructions.in(job_.program);;) {
            const Instruction instruction = instructions[index++];
            if (!kBasic && instruction.opcode >= kFirstOperator + kBasicOperators) {
                if constexpr (!kBasic)
                    apply_operator<kBasicOperators, Operators::kCount>(batch_, instructions[index - 1]);
            } else if (instruction.opcode >= kFirstOperator) {
                apply_operator<0, kBasicOperators>(batch_, instruction);
            } else if (instruction.opcode == kLoad) {
                load(instruction);
            } else if (instruction.opcode == kLoadIsNull) {
                load_is_null(instruction);
            } else if (instruction.opcode == kAggregate) {
                aggregate();
                return index;
            } else {
                narrow(instruction);
                return index;
            }
        }
    }

    PORTABLE void empty_scratch() {
        warp::sync();
        if (warp::lane() == 0) workspace_.scratch_used = 0;
        warp::sync();
    }

    [[nodiscard]] PORTABLE uint32_t segment_row(uint32_t index) const {
        return tile_.first_row + (rows_[index] & TileWorkspace::kRowMask);
    }

    PORTABLE void pass(uint16_t entry) {
        const uint32_t row = entry & TileWorkspace::kRowMask;
        atomic::set_bits(&workspace_.selected[row / 32], 1U << (row % 32));
        if (entry != row) atomic::set_bits(&workspace_.undecided[row / 32], 1U << (row % 32));
    }

    template <class Stored, class Store>
    PORTABLE void unpack_plane(const Plane& plane, Store store) const {
        constexpr uint32_t kDepth = warp::kLanes == 1 ? 1 : 4;  // loads in flight
        const auto* values = reinterpret_cast<const Stored*>(plane.data) + tile_.first_row;
        const int64_t base = sizeof(Stored) == 8 ? 0 : plane.minimum;
        const uint32_t count = batch_.rows;
        NO_UNROLL
        for (uint32_t first = warp::lane(); first < count; first += kDepth * warp::kLanes) {
            Stored loaded[kDepth];
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k) {
                const uint32_t i = first + k * warp::kLanes;
                loaded[k] = i < count ? values[rows_[i] & TileWorkspace::kRowMask] : 0;
            }
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k) {
                const uint32_t i = first + k * warp::kLanes;
                if (i < count) store(i, wrapping_add(base, loaded[k]));
            }
        }
    }

    // Calls store(index, value) for each row of the batch.
    template <class Store>
    PORTABLE void load_plane(const Plane plane, Store store) const {
        if (plane.width == 1) return unpack_plane<uint8_t>(plane, store);
        if (plane.width == 2) return unpack_plane<uint16_t>(plane, store);
        if (plane.width == 4) return unpack_plane<uint32_t>(plane, store);
        if (plane.width == 8) return unpack_plane<int64_t>(plane, store);
        const uint32_t count = batch_.rows;
        NO_UNROLL
        for (uint32_t i = warp::lane(); i < count; i += warp::kLanes) store(i, plane.minimum);
    }

    // Tags and high halves seldom differ between rows, so the first pass writes those of all.
    PORTABLE void load(const Instruction& instruction) const {
        const Column& column = tile_.column(job_, static_cast<uint32_t>(instruction.immediate));
        const uint32_t first = instruction.result * batch_.registers.batch_rows;
        int64_t* low = batch_.registers.low + first;
        int64_t* high = batch_.registers.high + first;
        uint8_t* tag = batch_.registers.tag + first;
        const bool has_dictionary = column.has_dictionary;
        const bool has_highs = column.high.width != 0;
        const bool has_tags = column.tag.width != 0;
        const int64_t least_high = column.high.minimum;
        const auto least_tag = static_cast<uint8_t>(column.tag.minimum);
        load_plane(has_dictionary ? column.code : column.low, [=](uint32_t i, int64_t value) {
            low[i] = value;
            high[i] = least_high;
            tag[i] = least_tag;
        });
        if (has_tags)
            unpack_plane<uint8_t>(column.tag, [=](uint32_t i, int64_t value) { tag[i] = static_cast<uint8_t>(value); });
        if (has_dictionary) {
            const Plane addresses = column.low;
            const Plane sizes = column.high;
            NO_UNROLL
            for (uint32_t i = warp::lane(); i < batch_.rows; i += warp::kLanes) {
                const auto code = static_cast<uint32_t>(low[i]);
                low[i] = addresses[code];
                if (has_highs) high[i] = sizes[code];
            }
        } else if (has_highs) {
            load_plane(column.high, [=](uint32_t i, int64_t value) { high[i] = value; });
        }
    }

    PORTABLE void load_is_null(const Instruction& instruction) const {
        const Plane tags = tile_.column(job_, static_cast<uint32_t>(instruction.immediate)).tag;
        for (uint32_t i = warp::lane(); i < batch_.rows; i += warp::kLanes) {
            batch_.registers.write<false>(batch_.registers.cell(instruction.result, i),
                                          boolean(tags[segment_row(i)] == kNullTag));
        }
    }

    PORTABLE void aggregate() {
        const Grouping& grouping = grouping_of(*job_.program);
        const uint32_t replica = (worker_ * warp::kLanes + warp::lane()) & (job_.groups.replicas - 1);
        NO_UNROLL
        for (uint32_t i = warp::lane(); i < batch_.rows; i += warp::kLanes) {
            if (!GroupedRow(job_.groups, grouping, batch_.registers, i).add(replica))
                pass(rows_[i] | TileWorkspace::kUndecidedRow);
        }
    }

    // A row whose rank is undecided does not count towards the threshold, and always passes.
    [[nodiscard]] PORTABLE bool may_be_top(uint32_t index, Value rank) const {
        if (rank.is_undecided()) return true;
        if (job_.has_threshold) return reaches_threshold(job_, rank.low);
        offer_rank(job_, address_of(tile_.segment) + segment_row(index), rank.low);
        return true;
    }

    // kFilter, kKeepTop and kRetireUndecided. Rows move only towards the front, so the list is packed in place.
    PORTABLE void narrow(const Instruction& instruction) {
        NO_UNROLL
        for (uint32_t first = 0; first < batch_.rows; first += warp::kLanes) {
            const uint32_t i = first + warp::lane();
            uint16_t entry = 0;
            bool keep = false;
            if (i < batch_.rows) {
                entry = rows_[i];
                if (instruction.opcode == kFilter) {
                    const Value verdict = batch_.registers.read(instruction.operands[0], i);
                    if (verdict.is_undecided()) entry |= TileWorkspace::kUndecidedRow;
                    keep = verdict.is_undecided() || verdict.is_true();
                } else if (instruction.opcode == kKeepTop) {
                    keep = may_be_top(i, batch_.registers.read(instruction.operands[0], i));
                } else {
                    keep = (entry & TileWorkspace::kUndecidedRow) == 0;
                    if (!keep) pass(entry);
                }
            }
            has_undecided_ |= warp::any((entry & TileWorkspace::kUndecidedRow) != 0);
            const uint32_t votes = warp::ballot(keep);
            warp::sync();
            if (keep) workspace_.rows[kept_ + warp::rank(votes)] = entry;
            kept_ += count_bits(votes);
        }
        warp::sync();
    }

    const Job& job_;
    uint32_t worker_;
    const Tile& tile_;
    TileWorkspace& workspace_;
    Batch batch_;
    const uint16_t* rows_ = nullptr;  // the batch's
    uint32_t kept_ = 0;
    bool has_undecided_ = false;  // among the tile's rows, at any time
};

template <bool kBasic>
PORTABLE void evaluate_kernel(const Job& job, Worker worker) {
    const Program& program = *job.program;
    auto& workspace = *reinterpret_cast<TileWorkspace*>(worker.shared);
    const RegisterFile registers = RegisterFile::place(worker.shared + sizeof(TileWorkspace), program.register_count,
                                                       program.constants.count, job.batch_rows);
    for (uint32_t i = warp::lane(); i < program.constants.count; i += warp::kLanes) {
        registers.write(registers.first_constant + i, program.constants.in(&program)[i].in(&program));
    }

    for (uint32_t index = worker.index; index < job.tile_count; index += worker.count) {
        const TileMask selected = TileMask::load(job.selected, index);
        if (!selected.any()) continue;
        const TileMask unsure = TileMask::load(job.undecided, index);
        const Tile tile = Tile::of(job, index);
        TileMask::all(false).store(workspace.selected, 0);
        TileMask::all(false).store(workspace.undecided, 0);
        const uint32_t count = selected.list(workspace.rows, [&](uint32_t held, uint32_t bit) {
            const uint32_t flag = ((unsure.words[held] >> bit) & 1) * TileWorkspace::kUndecidedRow;
            return static_cast<uint16_t>((TileMask::position(held) * 32 + bit) | flag);
        });
        const Scratch scratch{job.scratch + size_t{worker.index} * Scratch::kBytes, &workspace.scratch_used};
        TileEvaluator(job, worker.index, tile, workspace, {registers, &program, 0, scratch})
            .run<kBasic>(count, unsure.any());
        warp::sync();
        TileMask::load(workspace.selected, 0).store(job.selected, index);
        TileMask::load(workspace.undecided, 0).store(job.undecided, index);
        warp::sync();
    }
}

}  // namespace pg_gpu
