// Looks now and then, while the service lacks a card, whether the driver has come to show it.
//
// A process keeps the driver's library and its first answer, so each look is a new process. The service and its cache
// are left alone until a card is found.
#pragma once

#include "src/queue/doorbell.h"
#include "src/runtime/child_process.h"

namespace pg_gpu {

class Scout {
public:
    // Never waits. Call it now and then. Returns true if a new service would have more cards. A look that takes longer
    // than `limit` is given up.
    bool has_found_cards(Duration limit);

    // Ends any look, and has the next one come soon.
    void reset();

    [[nodiscard]] ChildProcess& process() { return process_; }

private:
    static constexpr std::chrono::seconds kShortestPause{1};
    static constexpr std::chrono::seconds kLongestPause{256};

    ChildProcess process_;
    Instant time_;  // when the last look began or ended
    Duration pause_ = kShortestPause;
};

}  // namespace pg_gpu
