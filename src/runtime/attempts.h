// Trying work whose error may be one that PostgreSQL's own plan would never meet.
#pragma once

#include "src/server.h"

extern "C" {
#include "access/xact.h"
#include "utils/resowner.h"
}

namespace pg_gpu {

// Whether the error is about the values, and not about the session or the server.
inline bool comes_from_values(int code) {
    const int category = ERRCODE_TO_CATEGORY(code);
    return category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_FEATURE_NOT_SUPPORTED ||
           category == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION || category == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
           category == ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE;
}

// For work that holds no lock or pin when it raises.
template <class Work>
void ignoring_errors_of_values(const Work& work) {
    MemoryContext memory = CurrentMemoryContext;
    PG_TRY();
    { work(); }
    PG_CATCH();
    {
        MemoryContextSwitchTo(memory);
        if (!comes_from_values(geterrcode())) PG_RE_THROW();
        FlushErrorState();
    }
    PG_END_TRY();
}

// For any other work. Returns whether it ended without an error. Only a cancel, a timeout or a conflict with another
// transaction is raised again, since those are not the work's own.
template <class Work>
bool try_in_subtransaction(const Work& work) {
    MemoryContext memory = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    ErrorData* volatile error = nullptr;
    BeginInternalSubTransaction(nullptr);
    MemoryContextSwitchTo(memory);
    PG_TRY();
    {
        work();
        ReleaseCurrentSubTransaction();
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(memory);
        error = CopyErrorData();
        FlushErrorState();
        RollbackAndReleaseCurrentSubTransaction();
    }
    PG_END_TRY();
    MemoryContextSwitchTo(memory);
    CurrentResourceOwner = owner;
    if (error == nullptr) return true;
    const int code = error->sqlerrcode;
    if (code == ERRCODE_QUERY_CANCELED || code == ERRCODE_LOCK_NOT_AVAILABLE ||
        ERRCODE_TO_CATEGORY(code) == ERRCODE_TRANSACTION_ROLLBACK)
        ReThrowError(error);
    FreeErrorData(error);
    return false;
}

}  // namespace pg_gpu
