#include "src/planner/kept_plans.h"

#include "src/executor/replanning.h"
#include "src/planner/whole_query.h"
#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"

extern "C" {
#include "access/xact.h"
#include "common/hashfn.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "storage/lmgr.h"
#include "storage/sinval.h"
#include "tcop/pquery.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
}

namespace pg_gpu {
namespace {

constexpr size_t kMostStatements = 128;
constexpr size_t kMostBytes = size_t{16} << 20;
constexpr size_t kHashedTextBytes = 4096;

// A statement's first run leaves only its key, so that one that never comes again costs no copying.
struct Entry {
    uint64_t key;
    Instant time;
    MemoryContext memory;
    const List* input;  // the query and its parameters
    const PlannedStmt* statement;
    uint64_t catalog_changes;
    uint64_t conditions;
};

Vector<Entry>* entries = nullptr;  // oldest first

// A statement inside another, such as EXPLAIN or a function, is planned in a portal. A transaction's own changes to the
// catalog are not counted until it ends.
bool may_keep(const PlanRequest& request) {
    return ActivePortal == nullptr && request.text != nullptr && settings.plan_lifetime_seconds > 0 &&
           request.query->commandType == CMD_SELECT && !TransactionIdIsValid(GetTopTransactionIdIfAny()) &&
           (request.parameters == nullptr || request.parameters->paramFetch == nullptr);
}

List* constants_of(ParamListInfo parameters) {
    List* constants = NIL;
    for (int i = 0; parameters != nullptr && i < parameters->numParams; ++i) {
        const ParamExternData& parameter = parameters->params[i];
        int16 length = sizeof(Datum);
        bool is_by_value = true;
        if (!parameter.isnull) get_typlenbyval(parameter.ptype, &length, &is_by_value);
        constants = lappend(constants, makeConst(parameter.ptype, -1, InvalidOid, length, parameter.value,
                                                 parameter.isnull, is_by_value));
    }
    return constants;
}

uint64_t key_of(const PlanRequest& request, const List* constants) {
    const char* text = request.text + std::max(request.query->stmt_location, 0);
    uint64_t key = hash_bytes_extended(reinterpret_cast<const unsigned char*>(text),
                                       static_cast<int>(strnlen(text, kHashedTextBytes)), request.query->stmt_location);
    for (const Const* one : each<Const>(constants))
        key = hash_combine64(key,
                             one->constisnull ? 0 : datum_image_hash(one->constvalue, one->constbyval, one->constlen));
    return key;
}

// All that a plan follows from, other than its input, the catalog and the tables' sizes.
uint64_t current_conditions(const PlanRequest& request) {
    uint64_t hash = hash_combine64(hash_of_all_settings(), uint64_t{GetUserId()} << 32 | request.options);
    for (const DeviceStatus& device : devices())
        hash = hash_combine64(hash, device.is_ready() ? device.own().cache_bytes + device.host().cache_bytes + 1 : 0);
    return hash_combine64(hash, calls_for_replanning());
}

void forget(Vector<Entry>::iterator entry) {
    if (entry->memory != nullptr) MemoryContextDelete(entry->memory);
    entries->erase(entry);
}

Entry* find(uint64_t key) {
    const Instant oldest = Clock::now() - std::chrono::seconds(settings.plan_lifetime_seconds);
    while (!entries->empty() && entries->front().time < oldest) forget(entries->begin());
    const auto entry = std::ranges::find(*entries, key, &Entry::key);
    return entry != entries->end() ? &*entry : nullptr;
}

void add(Entry entry) {
    if (const InContext in(TopMemoryContext); entries == nullptr) entries = make<Vector<Entry>>();
    if (const auto old = std::ranges::find(*entries, entry.key, &Entry::key); old != entries->end()) forget(old);
    entry.time = Clock::now();
    entries->push_back(entry);
    if (entry.memory != nullptr) MemoryContextSetParent(entry.memory, TopMemoryContext);
    const auto bytes_of = [](const Entry& one) {
        return one.memory != nullptr ? MemoryContextMemAllocated(one.memory, true) : 0;
    };
    while (entries->size() > kMostStatements ||
           std::transform_reduce(entries->begin(), entries->end(), size_t{0}, std::plus(), bytes_of) > kMostBytes)
        forget(entries->begin());
}

// Waiting for a lock brings in the changes of whoever held it.
PlannedStmt* use(const Entry& entry) {
    const uint64_t catalog_changes = entry.catalog_changes;
    auto* statement = as<PlannedStmt>(copyObjectImpl(entry.statement));
    for (const RangeTblEntry* table : each<RangeTblEntry>(statement->rtable)) {
        if (table->rtekind == RTE_RELATION && SharedInvalidMessageCounter == catalog_changes)
            LockRelationOid(table->relid, table->rellockmode);
    }
    return SharedInvalidMessageCounter == catalog_changes ? statement : nullptr;
}

// The planner may have put such a function's value in the plan, trusting it to be immutable.
bool calls_users_function(const List* input) {
    List* tables = NIL;
    List* objects = NIL;
    bool has_policies = false;
    extract_query_dependencies(each(input).front(), &tables, &objects, &has_policies);
    return objects != NIL;
}

PlannedStmt* plan_and_keep(const PlanRequest& request, FreshPlan (*plan)(const PlanRequest&), Entry entry) {
    entry.memory = AllocSetContextCreate(CurrentMemoryContext, "pg_gpu kept plan", ALLOCSET_START_SMALL_SIZES);
    if (const InContext in(entry.memory); true) entry.input = as<List>(copyObjectImpl(entry.input));
    const FreshPlan fresh = plan(request);
    if (!fresh.uses_device || fresh.statement->transientPlan) {
        MemoryContextDelete(entry.memory);
        if (Entry* old = find(entry.key)) forget(entries->begin() + (old - entries->data()));
        return fresh.statement;
    }
    if (const InContext in(entry.memory); true) entry.statement = as<PlannedStmt>(copyObjectImpl(fresh.statement));
    add(entry);
    return fresh.statement;
}

}  // namespace

EVERY_QUERY PlannedStmt* kept_or_fresh_plan(const PlanRequest& request, FreshPlan (*plan)(const PlanRequest&)) {
    if (entries != nullptr && !entries->empty() && may_keep(request)) {
        List* constants = constants_of(request.parameters);
        const uint64_t key = key_of(request, constants);
        if (const Entry* entry = find(key); entry != nullptr && why_too_large_to_copy(request.query) == nullptr) {
            const List* input = lcons(request.query, constants);
            const uint64_t conditions = current_conditions(request);
            const bool is_same = entry->statement != nullptr && entry->catalog_changes == SharedInvalidMessageCounter &&
                                 entry->conditions == conditions && equal(entry->input, input);
            if (PlannedStmt* statement = is_same ? use(*entry) : nullptr) {
                elog(DEBUG1, "pg_gpu: the statement runs by a kept plan");
                statement->queryId = request.query->queryId;
                statement->stmt_len = request.query->stmt_len;
                return statement;
            }
            if (!calls_users_function(input))
                return plan_and_keep(request, plan,
                                     {key, {}, nullptr, input, nullptr, SharedInvalidMessageCounter, conditions});
        }
    }
    const FreshPlan fresh = plan(request);
    if (fresh.uses_device && may_keep(request))
        add({key_of(request, constants_of(request.parameters)), {}, nullptr, nullptr, nullptr, 0, 0});
    return fresh.statement;
}

}  // namespace pg_gpu
