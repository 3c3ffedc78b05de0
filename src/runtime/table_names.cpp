#include "src/runtime/table_names.h"

extern "C" {
#include "utils/varlena.h"
}

namespace pg_gpu {

std::optional<Vector<TableName>> parse_table_names(const char* list) {
    Vector<TableName> names;
    if (list[strspn(list, " \t\n")] == '\0') return names;
    bool is_quoted = false;
    for (const char *start = list, *end = list;; ++end) {
        if (*end == '"') is_quoted = !is_quoted;
        if (*end != '\0' && (*end != ',' || is_quoted)) continue;
        List* split = NIL;
        if (!SplitIdentifierString(pnstrdup(start, end - start), '.', &split)) return std::nullopt;
        const std::span<char*> parts = each<char>(split);
        if (parts.empty() || parts.size() > 3) return std::nullopt;
        names.push_back({parts.size() == 3 ? parts[0] : nullptr, parts.size() >= 2 ? parts[parts.size() - 2] : nullptr,
                         parts.back()});
        if (*end == '\0') return names;
        start = end + 1;
    }
}

}  // namespace pg_gpu
