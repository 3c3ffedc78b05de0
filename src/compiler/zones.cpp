#include "src/compiler/zones.h"

namespace pg_gpu {

int64_t add_zone(ProgramBuilder& builder, const pg_tz* zone) {
    constexpr int64_t kUnixEpoch = -946684800;  // in seconds from 2000
    constexpr int64_t kYear = 365 * kMicrosecondsPerDay;
    constexpr int64_t kHorizon = 201 * kYear;

    // The years at the very ends of the range are left to the host, which knows when they overflow.
    Vector<Zone::Period> periods;
    int64_t end = kFirstTimestamp + kYear;
    for (bool more = true; more && end < kHorizon;) {
        const pg_time_t time = end / kMicrosecondsPerSecond - kUnixEpoch;
        long offset = 0;
        long next_offset = 0;
        int is_daylight = 0;
        pg_time_t boundary = 0;
        const int found =
            pg_next_dst_boundary(&time, &offset, &is_daylight, &boundary, &next_offset, &is_daylight, zone);
        periods.push_back({end, offset * kMicrosecondsPerSecond});
        more = found > 0;
        if (found >= 0) end = more ? (boundary + kUnixEpoch) * kMicrosecondsPerSecond : kEndOfTimestamps - kYear;
    }

    const int64_t offset = builder.add_table(sizeof(Zone) + periods.size() * sizeof(Zone::Period));
    *builder.table<Zone>(offset) = {end, static_cast<int64_t>(periods.size())};
    std::copy(periods.begin(), periods.end(), builder.table<Zone::Period>(offset + int64_t{sizeof(Zone)}));
    return offset;
}

}  // namespace pg_gpu
