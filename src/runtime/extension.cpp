#include "src/runtime/extension.h"

#include "src/server.h"

extern "C" {
#include "commands/extension.h"
#include "utils/inval.h"
#include "utils/syscache.h"
}

namespace pg_gpu {

bool extension_is_installed() {
    static bool watching = false;
    static bool known = false;
    static bool installed = false;
    // Not every version has a cache of extensions, but creating or dropping this one changes functions.
    if (!std::exchange(watching, true)) {
        CacheRegisterSyscacheCallback(
            PROCOID, [](Datum /*argument*/, int /*cache*/, uint32 /*hash*/) { known = false; }, 0);
    }
    while (!std::exchange(known, true)) {
        installed = false;  // should the lookup raise
        installed = OidIsValid(get_extension_oid("pg_gpu", true));
    }
    return installed;
}

}  // namespace pg_gpu
