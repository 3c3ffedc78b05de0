#include "src/compiler/kinds/extensions.h"

#include "src/compiler/kinds/places/predicates.h"
#include "src/compiler/kinds/trigrams/similarity.h"
#include "src/compiler/kinds/vectors/distances.h"
#include "src/node_walk.h"

extern "C" {
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "tcop/utility.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/rel.h"
#include "utils/syscache.h"
}

namespace pg_gpu {
namespace {

constexpr std::array kExtensions = {&kPgTrgm, &kPgVector, &kPostGis};

ProcessUtility_hook_type next_utility_hook = nullptr;

struct Installed {
    const char* name = "";
    const char* version = "";

    static Installed owner_of(Oid function) {
        ScanKeyData key;
        ScanKeyInit(&key, Anum_pg_extension_oid, BTEqualStrategyNumber, F_OIDEQ,
                    ObjectIdGetDatum(getExtensionOfObject(ProcedureRelationId, function)));
        Relation catalog = table_open(ExtensionRelationId, AccessShareLock);
        SysScanDesc scan = systable_beginscan(catalog, ExtensionOidIndexId, true, nullptr, 1, &key);
        Installed found;
        if (HeapTuple row = systable_getnext(scan)) {
            bool is_null = false;
            found = {pstrdup(NameStr(as<FormData_pg_extension>(GETSTRUCT(row))->extname)),
                     c_string_of(heap_getattr(row, Anum_pg_extension_extversion, RelationGetDescr(catalog), &is_null))};
        }
        systable_endscan(scan);
        table_close(catalog, AccessShareLock);
        return found;
    }

    [[nodiscard]] Extension::Version numbers() const {
        char* rest = nullptr;
        const auto major = static_cast<int>(strtol(version, &rest, 10));
        return {major, *rest == '.' ? static_cast<int>(strtol(rest + 1, nullptr, 10)) : -1};
    }
};

struct Definition {
    const char* symbol = "";
    const char* first_type = "";
    int argument_count = 0;

    // It is blank unless the function is strict, and written in C.
    static Definition of(Oid function) {
        HeapTuple row = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));
        const auto* form = row != nullptr ? as<FormData_pg_proc>(GETSTRUCT(row)) : nullptr;
        if (form == nullptr || form->prolang != ClanguageId || !form->proisstrict || form->pronargs == 0) return {};
        HeapTuple type = SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(form->proargtypes.values[0]));
        if (type == nullptr) return {};
        bool is_null = false;
        return {c_string_of(SysCacheGetAttr(PROCOID, row, Anum_pg_proc_prosrc, &is_null)),
                NameStr(as<FormData_pg_type>(GETSTRUCT(type))->typname), form->pronargs};
    }

    bool operator()(const ExtensionFunction& known) const {
        return strcmp(known.symbol, symbol) == 0 && strcmp(known.first_type, first_type) == 0 &&
               known.argument_count == argument_count;
    }
};

EVERY_QUERY void run_utility(PlannedStmt* statement, const char* text, bool is_read_only, ProcessUtilityContext context,
                             ParamListInfo parameters, QueryEnvironment* environment, DestReceiver* receiver,
                             QueryCompletion* completion) {
    const bool alters_extension =
        IsA(statement->utilityStmt, AlterExtensionStmt) || IsA(statement->utilityStmt, AlterExtensionContentsStmt);
    (next_utility_hook != nullptr ? next_utility_hook : standard_ProcessUtility)(
        statement, text, is_read_only, context, parameters, environment, receiver, completion);
    // A plan depends on its functions, which such a command need not touch.
    if (alters_extension) CacheInvalidateCatalog(ProcedureRelationId);
}

}  // namespace

Recognition recognise(Oid function) {
    if (function < FirstNormalObjectId) return {};
    const Definition definition = Definition::of(function);
    for (const Extension* extension : kExtensions) {
        const auto known = std::ranges::find_if(extension->functions, definition);
        if (known == extension->functions.end()) continue;
        const Installed owner = Installed::owner_of(function);
        if (strcmp(owner.name, extension->name) != 0) continue;
        if (owner.numbers() < extension->oldest || owner.numbers() > extension->newest) {
            return {nullptr, psprintf("the device knows versions %d.%d to %d.%d of extension \"%s\", and not %s",
                                      extension->oldest.first, extension->oldest.second, extension->newest.first,
                                      extension->newest.second, owner.name, owner.version)};
        }
        FmgrInfo loaded;
        fmgr_info(function, &loaded);
        return {&*known};
    }
    return {};
}

const ExtensionFunction* extension_function_in(const Node* expression) {
    return expression != nullptr && IsA(expression, FuncExpr) ? recognise(as<FuncExpr>(expression)->funcid).function
                                                              : nullptr;
}

void watch_extensions() { next_utility_hook = std::exchange(ProcessUtility_hook, run_utility); }

}  // namespace pg_gpu
