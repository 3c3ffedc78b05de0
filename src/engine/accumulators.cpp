#include "src/engine/accumulators.h"

#include "src/engine/column_sums.h"

namespace pg_gpu {
namespace {

// More replicas mean fewer collisions, but each must be cleared and folded.
uint32_t replicas_for(const QueryDevice& device, uint64_t words, uint64_t rows) {
    constexpr uint64_t kMostWords = uint64_t{1} << 21;
    constexpr uint64_t kMostReplicas = 64;
    const uint64_t affordable = std::min(kMostWords * (device.is_host() ? 4 : 1), 2 * rows) / words;
    const uint32_t threads = std::bit_ceil(device.workers());
    if (device.is_host()) return affordable >= threads ? threads : 1;
    return std::bit_floor(std::clamp<uint64_t>(affordable, 1, kMostReplicas));
}

}  // namespace

Accumulators::Accumulators(Engine& engine, Flow& flow, const Term* cell, uint32_t cell_count,
                           std::span<const Accumulated> values, const CellSearch* search)
    : cells_{nullptr, 0, std::max(cell_count, 1U), 1} {
    bool has_limbs = false;
    for (const Accumulated& value : values) {
        const bool is_float = value.kind == Accumulator::kFloatSum;
        accumulators_.push_back({value.kind, 0, is_float ? kUsualFirstLimb : value.scale,
                                 is_float ? kUsualLimbs : uint8_t{Accumulator::kDecimalLimbs}, 0});
        has_limbs = has_limbs || value.kind >= Accumulator::kDecimalSum;
    }
    QueryDevice& device = engine.device;
    engine.narrow(flow);
    if (values.empty()) return;
    for (;; search = nullptr) {
        auto* needs = reinterpret_cast<SumNeeds*>(device.counters(has_limbs ? 2 * values.size() : 0));
        make_cells(device, flow.rows);
        fill(engine, flow, cell, values, needs, search);
        if (!has_limbs || (search != nullptr && device.read(search->overflowed) != 0) || !widen(device, needs)) break;
    }
}

void Accumulators::make_cells(QueryDevice& device, uint32_t rows) {
    folds_.clear();
    for (Accumulator& accumulator : accumulators_) {
        accumulator.word = static_cast<uint32_t>(folds_.size());
        folds_.push_back(accumulator.fold());
        folds_.insert(folds_.end(), accumulator.words() - 1, Fold::kAdd);
    }
    cells_.cell_words = static_cast<uint32_t>(folds_.size());
    cells_.replicas = replicas_for(device, cells_.replica_words(), rows);
    cells_.words = device.allocate_zeros<uint64_t>(cells_.replica_words() * cells_.replicas);
}

void Accumulators::fill(Engine& engine, Flow& flow, const Term* cell, std::span<const Accumulated> values,
                        SumNeeds* needs, const CellSearch* search) {
    QueryDevice& device = engine.device;
    const uint64_t* overflowed = search != nullptr ? search->overflowed : nullptr;
    const Term* note = search != nullptr ? search->note : nullptr;
    if (ColumnSums* sums = as_column_sums(device, flow, cell, values, accumulators_)) {
        if (note != nullptr) engine.sink(flow, {note}, overflowed);
        add_column_sums(device, flow, *sums, cells_, overflowed);
    } else {
        Terms effects = effects_for(note != nullptr ? search->found : cell, values, needs);
        if (note != nullptr) effects.insert(effects.begin(), note);
        engine.sink(flow, effects, overflowed);
    }
    if (cells_.replicas == 1) return;
    const FoldCellsTask folding{cells_, device.upload(folds_.data(), folds_.size())};
    device.launch(folding, folding.items());
}

Terms Accumulators::effects_for(const Term* cell, std::span<const Accumulated> values, SumNeeds* needs) const {
    Terms effects;
    for (size_t first = 0; first < values.size(); first += Accumulation::kMostAccumulators) {
        auto* table = make<Accumulation>(Accumulation{cells_, needs + first, 0, {}});
        Terms inputs{cell};
        for (size_t i = first; i < values.size() && table->count < Accumulation::kMostAccumulators; ++i) {
            table->accumulators[table->count++] = accumulators_[i];
            inputs.push_back(values[i].value);
        }
        effects.push_back(make<Term>(Term{Term::Accumulate{table}, inputs, {}}));
    }
    return effects;
}

void Accumulators::fold_frames(QueryDevice& device, const StoredRows& frames) {
    const CellTree tree{cells_.words, device.allocate<uint64_t>(cells_.replica_words()), cells_.count,
                        cells_.cell_words, device.upload(folds_.data(), folds_.size())};
    FoldPairsTask level{tree.leaves, tree.nodes, tree.rows / 2, tree.cell_words, tree.folds};
    for (; level.count > 0 && device.is_working(); level.count /= 2) {
        device.launch_on_rows(level, level.count);
        level.children = level.parents;
        level.parents += size_t{level.count} * tree.cell_words;
    }
    cells_.words = device.allocate<uint64_t>(cells_.replica_words());
    FoldFramesTask task{tree, static_cast<uint32_t>(frames.columns.size() / 2), {}, cells_.words};
    std::ranges::transform(frames.columns, task.bounds, &Column::low);
    device.launch_on_rows(task, tree.rows);
}

// Returns whether any sum had too little room.
bool Accumulators::widen(QueryDevice& device, const SumNeeds* needs) {
    bool has_changed = false;
    for (size_t i = 0; i < accumulators_.size() && device.is_working(); ++i) {
        Accumulator& accumulator = accumulators_[i];
        const uint64_t highest = device.read(&needs[i].highest);
        if (highest == 0) continue;
        has_changed = true;
        if (accumulator.kind == Accumulator::kDecimalSum) {
            accumulator.base = static_cast<uint8_t>(highest - 1);
            continue;
        }
        const uint64_t end = std::max<uint64_t>(highest, accumulator.base + accumulator.limbs);
        accumulator.base = static_cast<uint8_t>(
            std::min<uint64_t>(accumulator.base, Accumulator::kFloatLimbs - device.read(&needs[i].lowest_limb)));
        accumulator.limbs = static_cast<uint8_t>(end - accumulator.base);
    }
    return has_changed;
}

}  // namespace pg_gpu
