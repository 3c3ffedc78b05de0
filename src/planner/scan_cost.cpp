// Costs are stated relative to a sequential scan's, so that they follow the server's own cost settings.
#include "src/planner/scan_cost.h"

#include "src/admin/shared_state.h"

extern "C" {
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/spccache.h"
}

namespace pg_gpu {
namespace {

struct DeviceRates {
    double tuple;   // of cpu_tuple_cost, for each row scanned
    double clause;  // of the clauses' cost on the host
};

constexpr DeviceRates kGpuRates{0.08, 0.01};
constexpr DeviceRates kCpuRates{0.6, 0.4};

// In units of cpu_tuple_cost.
constexpr double kRoundTripTuples = 10000;  // compiling, and waiting for the first chunk
constexpr double kPageTuples = 5;           // preparing a page
constexpr double kResultTuples = 1.5;       // handing a row back

const DeviceRates& device_rates() {
    const bool has_gpu = std::any_of(devices().begin(), devices().end(), [](const DeviceStatus& device) {
        return device.is_ready() && device.kind == DeviceKind::kCuda;
    });
    return has_gpu ? kGpuRates : kCpuRates;
}

// How many processes' worth of work a path gets. The leader helps less as it has more workers to serve.
double processes(const Path& path) {
    const double workers = path.parallel_workers;
    if (workers == 0) return 1;
    return workers + (parallel_leader_participation ? std::max(1 - 0.3 * workers, 0.0) : 0);
}

}  // namespace

ScanCost::ScanCost(PlannerInfo* root, RelOptInfo* table, const ClauseSplit& split) : rows_(table->rows) {
    QualCost device;
    QualCost host;
    cost_qual_eval(&device, split.device, root);
    cost_qual_eval(&host, split.host, root);
    double page_cost = 0;
    get_tablespace_page_costs(table->reltablespace, nullptr, &page_cost);
    const DeviceRates& rates = device_rates();
    const double selected = split.host == NIL
                                ? table->rows
                                : table->tuples * clauselist_selectivity(root, split.device, 0, JOIN_INNER, nullptr);

    startup_ = device.startup + host.startup + table->reltarget->cost.startup + kRoundTripTuples * cpu_tuple_cost;
    reading_ = page_cost * table->pages;
    feeding_ = table->pages * kPageTuples * cpu_tuple_cost +
               table->tuples * (rates.tuple * cpu_tuple_cost + rates.clause * device.per_tuple);
    host_ =
        selected * (kResultTuples * cpu_tuple_cost + host.per_tuple) + table->rows * table->reltarget->cost.per_tuple;
}

void ScanCost::apply_to(Path& path) const {
    path.rows = clamp_row_est(rows_ / processes(path));
    path.startup_cost = startup_;
    path.total_cost = startup_ + offloaded(path) + host_ / processes(path);
}

Cost ScanCost::offloaded(const Path& path) const { return reading_ + feeding_ / processes(path); }

}  // namespace pg_gpu
