// The qualifier's second kernel: runs a program's instructions on the rows that the range tests left.
// It packs a tile's rows into dense batches, so that a costly clause pays only for the rows that reach it.
#pragma once

#include "kernels/group/accumulate.h"
#include "kernels/scan/load.h"
#include "kernels/scan/select.h"
#include "kernels/tables/top_scores.h"

namespace pg_gpu {

// One tile in each whole run of two to the power of `shift`. Zeros stand for all the tiles.
struct TileSample {
    uint32_t place;  // in its run
    uint32_t shift;
};

// What a whole query adds to a launch of the interpreter.
struct QueryPass {
    const uint32_t* candidates;      // a bitmap of the rows that it starts with, or null for all
    const uint32_t* excluded;        // null, or a bitmap of those among them that a sink leaves out
    const uint32_t* first_ordinals;  // of each tile; null if the rows are all those of one part
    uint64_t* is_undecided;          // set if a sink has met such a value
    const uint64_t* is_in_vain;      // null, or a word that a sink sets once its work is of no use
    uint32_t slice_shift;   // a tile is cut into two to this power of slices, so that few rows keep many warps busy
    TileSample sample;      // only for a sink
    bool is_sink;           // so it leaves no bitmaps
    bool starts_undecided;  // some rows may, by the bitmap
};

struct EvaluateTask {
    static constexpr const char* kName = "evaluate";

    Tiles tiles;
    const Program* program;
    RowBitmaps bitmaps;
    uint32_t first_instruction;
    uint32_t batch_rows;
    uint8_t* scratch;           // Scratch::kBytes for each worker, if the program makes strings
    uint8_t* saved_workspaces;  // room for each worker's shared memory, should it pause inside a tile
    ExpandedStrings expanded;
    uint8_t* expanded_memory;  // for each worker; null if they are in its shared memory, after the registers
    TopScores top;
    QueryPass query;  // for a scan, zeros but for its slices

    [[nodiscard]] PORTABLE uint32_t tile_count() const { return tiles.count >> query.sample.shift; }

    // A string in shared memory may have another address when the launch goes on.
    [[nodiscard]] PORTABLE bool may_pause_in_clause() const {
        return expanded.columns == 0 || expanded_memory != nullptr;
    }
};

// For a program that has only the basic primitives. Only a GPU gains from a kernel of its own for that.
struct BasicEvaluateTask : EvaluateTask {
    static constexpr const char* kName = "evaluate_basic";
};

// The same for a whole query's program that has only those and its own.
struct QueryEvaluateTask : EvaluateTask {
    static constexpr const char* kName = "evaluate_query";
};

// How far a tile's rows have got through the program. Only the first lane changes it.
struct TileProgress {
    uint32_t clause;       // its first instruction
    uint32_t instruction;  // from which the batch goes on
    uint32_t rows;         // that have reached the clause
    uint32_t batch;        // the first of them that has not been through it
    uint32_t kept;         // of those that have
    bool has_undecided;    // among the tile's rows, at any time
};

// The start of a warp's shared memory, which the program's registers follow. What is here leaves a GPU's own registers
// to the primitives.
struct TileWorkspace {
    static constexpr uint16_t kUndecidedRow = 0x8000;
    static constexpr uint16_t kRowMask = kTileRows - 1;

    uint16_t rows[kTileRows];
    uint32_t selected[kTileWords];
    uint32_t undecided[kTileWords];
    alignas(8) uint32_t scratch_used;
    uint32_t first_position;  // of the tile's rows
    uint32_t first_ordinal;
    TileProgress progress;
    Tile tile;
    Scratch scratch;
};

PORTABLE uint32_t evaluate_shared_bytes(const Program& program, uint32_t batch_rows) {
    return sizeof(TileWorkspace) + RegisterFile::bytes(program.register_count, program.constants.count, batch_rows);
}

// Runs one of the instructions from kPosition on. Returns whether this lane has met a value that is undecided.
PORTABLE bool run_query_instruction(const Batch& batch, const Instruction instruction, const TileWorkspace& workspace,
                                    Worker worker) {
    if (instruction.opcode == kAccumulate)
        return accumulate(*at_offset<Accumulation>(batch.program, instruction.immediate), batch,
                          instruction.operands[0], worker);
    bool is_undecided = false;
    NO_UNROLL
    for (uint32_t i = warp::lane(); i < batch.rows; i += warp::kLanes) {
        if (instruction.opcode == kRequire) {
            is_undecided |= batch.registers.read(instruction.operands[0], i).is_undecided();
            continue;
        }
        const uint32_t index = workspace.progress.batch + i;
        const uint32_t number = instruction.opcode == kOrdinal
                                    ? workspace.first_ordinal + index
                                    : workspace.first_position + (workspace.rows[index] & TileWorkspace::kRowMask);
        batch.registers.write<false>(batch.registers.cell(instruction.result, i), pack<int64_t>(number));
    }
    return is_undecided;
}

OUTLINED bool call_query_instruction(Batch batch, const Instruction instruction, const TileWorkspace* workspace,
                                     Worker worker) {
    batch.registers.low = as_shared(batch.registers.low);
    return run_query_instruction(batch, instruction, *as_shared(workspace), worker);
}

// Takes a tile's rows through the program a clause at a time. Each clause leaves the list of rows packed.
template <Repertoire kRepertoire>
class TileEvaluator {
public:
    PORTABLE TileEvaluator(const EvaluateTask& task, Worker worker, TileWorkspace& workspace, Batch batch)
        : task_(task), worker_(worker), workspace_(workspace), batch_(batch) {}

    // Returns false if it has paused. The warp's shared memory then has all that it needs to go on.
    PORTABLE bool run(Pace& pace) {
        const TileProgress& at = workspace_.progress;
        while (at.clause < task_.program->instructions.count && at.rows > 0) {
            rows_ = workspace_.rows + at.batch;
            batch_.rows = lesser(at.rows - at.batch, task_.batch_rows);
            if (!run_clause(pace)) return false;
        }
        for (uint32_t i = warp::lane(); i < at.rows; i += warp::kLanes) pass(workspace_.rows[i]);
        return true;
    }

private:
    // Runs the batch through the next instruction that drops rows. Returns false if it has paused before that.
    PORTABLE bool run_clause(Pace& pace) {
        constexpr bool kHasAll = kRepertoire == Repertoire::kAll;
        constexpr int kInline = kRepertoire == Repertoire::kQuery ? kQueryPrimitives : kBasicPrimitives;
        uint32_t index = workspace_.progress.instruction;
        if (kHasAll && task_.program->makes_strings && index == workspace_.progress.clause) empty_scratch();
        for (const Instruction* instructions = task_.program->instructions.in(task_.program);;) {
            const Instruction instruction = instructions[index++];
            if (kHasAll &&
                (instruction.opcode >= kFirstPrimitive + kInline || instruction.opcode == kOpcode<run_automaton>)) {
                apply_outlined(instructions[index - 1]);
            } else if (instruction.opcode >= kFirstPrimitive) {
                apply_primitive<0, kInline, kInline>(batch_, instruction);
            } else if (kRepertoire != Repertoire::kBasic && instruction.opcode >= kPosition) {
                run_for_query(instruction);
            } else if (instruction.opcode <= kLoadSize) {
                load(instruction);
            } else if (instruction.opcode != kMayPause) {
                end_batch(instruction, index);
                return true;
            } else if (task_.may_pause_in_clause() && pace.must_pause()) {
                if (warp::lane() == 0) workspace_.progress.instruction = index;
                return false;
            }
        }
    }

    PORTABLE void apply_outlined(const Instruction& instruction) {
        if constexpr (kRepertoire == Repertoire::kAll) {
            if (instruction.opcode == kOpcode<run_automaton>)
                return Application<share_automaton>::call(batch_, instruction);
            apply_primitive<kBasicPrimitives, Primitives::kCount>(batch_, instruction);
        }
    }

    PORTABLE void run_for_query(const Instruction& instruction) {
        const bool is_undecided = kRepertoire == Repertoire::kQuery
                                      ? run_query_instruction(batch_, instruction, workspace_, worker_)
                                      : call_query_instruction(batch_, instruction, &workspace_, worker_);
        if (is_undecided) atomic::write(task_.query.is_undecided, uint64_t{1});
    }

    // Runs a clause's last instruction, and moves on to the next batch or to the clause that starts at `next`.
    PORTABLE void end_batch(const Instruction& instruction, uint32_t next) {
        TileProgress at = workspace_.progress;
        if (instruction.opcode == kRetireUndecided && !at.has_undecided) {
            at.batch = at.kept = at.rows;
        } else if (instruction.opcode != kEnd) {
            narrow(instruction, at);
        }
        at.batch += task_.batch_rows;
        at.instruction = at.clause;
        if (at.batch >= at.rows) at = {next, next, at.kept, 0, 0, at.has_undecided};
        warp::sync();
        if (warp::lane() == 0) workspace_.progress = at;
        warp::sync();
    }

    PORTABLE void empty_scratch() {
        warp::sync();
        if (warp::lane() == 0) workspace_.scratch_used = 0;
        warp::sync();
    }

    [[nodiscard]] PORTABLE uint32_t segment_row(uint32_t index) const {
        return workspace_.tile.first_row + (rows_[index] & TileWorkspace::kRowMask);
    }

    PORTABLE void pass(uint16_t entry) {
        const uint32_t row = entry & TileWorkspace::kRowMask;
        atomic::set_bits(&workspace_.selected[row / 32], 1U << (row % 32));
        if (entry != row) atomic::set_bits(&workspace_.undecided[row / 32], 1U << (row % 32));
    }

    PORTABLE void load(const Instruction& instruction) const {
        const auto index = static_cast<uint32_t>(instruction.immediate);
        const PackedColumn& column = workspace_.tile.column(task_.tiles, index);
        const ColumnLoader loader(batch_, rows_, workspace_.tile.first_row);
        if (instruction.opcode == kLoadIsNull) return loader.load_is_null(column.tag, instruction.result);
        loader.load(column, instruction.result);
        if (instruction.opcode == kLoadSize) return loader.keep_sizes(instruction.result);
        if (((task_.expanded.columns >> index) & 1) == 0 || column.symbols == nullptr) return;
        const uint32_t bytes = task_.expanded.bytes(task_.batch_rows);
        auto* slots =
            task_.expanded_memory != nullptr
                ? at_offset<uint64_t>(task_.expanded_memory, size_t{worker_.index} * bytes)
                : at_offset<uint64_t>(worker_.shared, evaluate_shared_bytes(*task_.program, task_.batch_rows));
        loader.expand_strings(*column.symbols, instruction.result,
                              slots + task_.expanded.first_word(index, task_.batch_rows), task_.expanded.slot_words());
    }

    // A row whose rank is undecided does not count towards the threshold, and always passes.
    [[nodiscard]] PORTABLE bool may_be_top(uint32_t index, Value rank) const {
        if (rank.is_undecided()) return true;
        if (task_.top.has_threshold) return task_.top.reaches_threshold(rank.low);
        task_.top.offer(address_of(workspace_.tile.segment) + segment_row(index), rank.low);
        return true;
    }

    PORTABLE static bool may_reach(Value ranks, uint64_t score) { return score_of(earliest_rank(ranks)) >= score; }

    // Returns the score that a row's earliest rank must reach.
    [[nodiscard]] PORTABLE uint64_t offer_rough_ranks(const Instruction& instruction) const {
        if (task_.top.has_threshold) return task_.top.threshold();
        for (uint32_t i = warp::lane(); i < batch_.rows; i += warp::kLanes)
            static_cast<void>(may_be_top(i, batch_.registers.read(instruction.operands[0], i)));
        return task_.top.threshold_so_far();
    }

    // The instructions that drop rows. Rows move only towards the front, so the list is packed in place.
    PORTABLE void narrow(const Instruction& instruction, TileProgress& at) {
        const bool is_rough = kRepertoire == Repertoire::kAll && instruction.opcode == kKeepRoughTop;
        const uint64_t least_score = is_rough ? offer_rough_ranks(instruction) : 0;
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
                } else if (is_rough) {
                    keep = may_reach(batch_.registers.read(instruction.operands[0], i), least_score);
                } else if (instruction.opcode == kKeepTop) {
                    keep = may_be_top(i, batch_.registers.read(instruction.operands[0], i));
                } else {
                    keep = (entry & TileWorkspace::kUndecidedRow) == 0;
                    if (!keep) pass(entry);
                }
            }
            at.has_undecided |= warp::any((entry & TileWorkspace::kUndecidedRow) != 0);
            const uint32_t votes = warp::ballot(keep);
            warp::sync();
            if (keep) workspace_.rows[at.kept + warp::rank(votes)] = entry;
            at.kept += count_bits(votes);
        }
    }

    const EvaluateTask& task_;
    Worker worker_;
    TileWorkspace& workspace_;
    Batch batch_;
    const uint16_t* rows_ = nullptr;  // the batch's
};

// A warp takes a tile's batches one after another, so with fewer tiles than warps it pays to cut them up. A costly
// program needs several slices for each warp, or the last ones would leave most of the device idle.
inline uint32_t slice_shift_for(const Program& program, uint32_t tiles, uint32_t workers) {
    constexpr uint32_t kMostShift = 5;
    const uint64_t most_items = uint64_t{workers} * (program.is_costly ? 16 : 1);
    uint32_t shift = 0;
    while (shift < kMostShift && uint64_t{tiles} << (shift + 1) <= most_items) ++shift;
    return shift;
}

// An item of a launch is a tile, or for a whole query or a costly program a slice of one.
template <Repertoire kRepertoire>
struct TileSlice {
    static constexpr bool kIsWhole = kRepertoire == Repertoire::kBasic;

    PORTABLE TileSlice(const EvaluateTask& task, uint32_t item)
        : tile(kIsWhole ? item : (item >> task.query.slice_shift << task.query.sample.shift) + task.query.sample.place),
          words(kIsWhole ? kTileWords : kTileWords >> task.query.slice_shift),
          first_word(item * words % kTileWords) {}

    [[nodiscard]] PORTABLE bool has(uint32_t held) const { return TileMask::position(held) - first_word < words; }

    [[nodiscard]] PORTABLE TileMask load(const uint32_t* bitmap) const {
        return TileMask::make(
            [&](uint32_t i) { return has(i) ? bitmap[tile * kTileWords + TileMask::position(i)] : 0; });
    }

    PORTABLE void store(const TileMask& mask, uint32_t* bitmap) const {
        for (uint32_t i = 0; i < TileMask::kHeld; ++i) {
            if (has(i)) bitmap[tile * kTileWords + TileMask::position(i)] = mask.words[i];
        }
    }

    uint32_t tile;
    uint32_t words;
    uint32_t first_word;
};

// The rows that a slice of a whole query's tile starts with. It also notes their numbers.
template <class Slice>
PORTABLE TileMask query_candidates(const EvaluateTask& task, Slice slice, TileWorkspace& workspace) {
    const QueryPass& query = task.query;
    const TileMask all = query.candidates == nullptr ? rows_in_part(Tile::of(task.tiles, slice.tile))
                         : query.is_sink             ? TileMask::load(query.candidates, slice.tile)
                                                     : slice.load(query.candidates);
    uint32_t ordinal = 0;
    if (query.is_sink && all.any()) {
        for (uint32_t i = 0; i < TileMask::kHeld; ++i)
            ordinal += TileMask::position(i) < slice.first_word ? count_bits(all.words[i]) : 0;
        ordinal = warp::sum(ordinal) +
                  (query.first_ordinals != nullptr ? query.first_ordinals[slice.tile] : slice.tile * kTileRows);
    }
    if (warp::lane() == 0) {
        workspace.first_position = slice.tile * kTileRows;
        workspace.first_ordinal = ordinal;
    }
    const TileMask own = TileMask::make([&](uint32_t i) { return slice.has(i) ? all.words[i] : 0; });
    return query.excluded != nullptr ? own & ~slice.load(query.excluded) : own;
}

// Lists the rows of a tile that the range tests left. Returns false if there are none.
template <class Slice>
PORTABLE bool begin_tile(const EvaluateTask& task, Slice slice, TileWorkspace& workspace) {
    const bool is_query = !Slice::kIsWhole && task.query.is_undecided != nullptr;
    if (is_query && task.query.is_in_vain != nullptr && warp::any(atomic::read(task.query.is_in_vain) != 0))
        return false;
    const uint32_t index = slice.tile;
    const TileMask selected = is_query          ? query_candidates(task, slice, workspace)
                              : Slice::kIsWhole ? TileMask::load(task.bitmaps.selected, index)
                                                : slice.load(task.bitmaps.selected);
    if (!selected.any()) {
        if (is_query && !task.query.is_sink) slice.store(selected, task.bitmaps.selected);
        return false;
    }
    const TileMask unsure =
        is_query && !task.query.starts_undecided ? TileMask::all(false) : slice.load(task.bitmaps.undecided) & selected;
    TileMask::all(false).store(workspace.selected, 0);
    TileMask::all(false).store(workspace.undecided, 0);
    const uint32_t count = selected.list(workspace.rows, [&](uint32_t held, uint32_t bit) {
        const uint32_t flag = ((unsure.words[held] >> bit) & 1) * TileWorkspace::kUndecidedRow;
        return static_cast<uint16_t>((TileMask::position(held) * 32 + bit) | flag);
    });
    const TileProgress start{task.first_instruction, task.first_instruction, count, 0, 0, unsure.any()};
    if (warp::lane() == 0) {
        workspace.progress = start;
        workspace.tile = Tile::of(task.tiles, index);
    }
    warp::sync();
    return true;
}

// Saves a warp's shared memory, or restores it.
PORTABLE void copy_workspace(const EvaluateTask& task, Worker worker, bool saves) {
    const uint32_t bytes = evaluate_shared_bytes(*task.program, task.batch_rows);
    auto* saved = at_offset<uint64_t>(task.saved_workspaces, size_t{worker.index} * bytes);
    auto* shared = at_offset<uint64_t>(worker.shared, 0);
    warp::sync();
    NO_UNROLL
    for (uint32_t i = warp::lane(); i < bytes / sizeof(uint64_t); i += warp::kLanes) {
        if (saves) saved[i] = shared[i];
        if (!saves) shared[i] = saved[i];
    }
    warp::sync();
}

template <Repertoire kRepertoire>
PORTABLE void evaluate_tiles(const EvaluateTask& task, const Pacing& pacing, Worker worker) {
    using Slice = TileSlice<kRepertoire>;
    constexpr uint32_t kInsideTile = 1U << 31;  // with the tile at which a warp has stopped
    const Program& program = *task.program;
    auto& workspace = *reinterpret_cast<TileWorkspace*>(worker.shared);
    const RegisterFile registers = RegisterFile::place(worker.shared + sizeof(TileWorkspace), program.register_count,
                                                       program.constants.count, task.batch_rows);
    for (uint32_t i = warp::lane(); i < program.constants.count; i += warp::kLanes) {
        registers.write(registers.first_constant + i, program.constants.in(&program)[i].in(&program));
    }

    Pace pace(pacing, worker);
    uint32_t index = pace.first_item();
    if (index >= kInsideTile) copy_workspace(task, worker, false);
    if (warp::lane() == 0)
        workspace.scratch = {task.scratch + size_t{worker.index} * Scratch::kBytes, &workspace.scratch_used};
    warp::sync();
    const uint32_t items = Slice::kIsWhole ? task.tiles.count : task.tile_count() << task.query.slice_shift;
    while (index % kInsideTile < items) {
        if (index < kInsideTile && !begin_tile(task, Slice(task, index), workspace)) {
            index += worker.count;
            continue;
        }
        index %= kInsideTile;
        if (!TileEvaluator<kRepertoire>(task, worker, workspace, {registers, &program, 0, &workspace.scratch})
                 .run(pace)) {
            copy_workspace(task, worker, true);
            return pace.stop_at(index + kInsideTile, true);
        }
        warp::sync();
        if (Slice::kIsWhole || !task.query.is_sink) {
            Slice(task, index).store(TileMask::load(workspace.selected, 0), task.bitmaps.selected);
            Slice(task, index).store(TileMask::load(workspace.undecided, 0), task.bitmaps.undecided);
        }
        warp::sync();
        index += worker.count;
        if (pace.must_pause()) break;
    }
    pace.stop_at(index, index < items);
}

PORTABLE void run_kernel(const EvaluateTask& task, const Pacing& pacing, Worker worker) {
    evaluate_tiles<Repertoire::kAll>(task, pacing, worker);
}

#ifdef __CUDACC__
PORTABLE void run_kernel(const BasicEvaluateTask& task, const Pacing& pacing, Worker worker) {
    evaluate_tiles<Repertoire::kBasic>(task, pacing, worker);
}

PORTABLE void run_kernel(const QueryEvaluateTask& task, const Pacing& pacing, Worker worker) {
    evaluate_tiles<Repertoire::kQuery>(task, pacing, worker);
}
#endif

}  // namespace pg_gpu
