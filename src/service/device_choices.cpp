#include "src/service/device_choices.h"

#include <span>

namespace pg_gpu {

DeviceChoices::DeviceChoices(const std::string& setting) {
    const DeviceList list = DeviceList::parse(setting);
    if (list.count == 0) choose_automatically();
    for (const DeviceChoice& choice : std::span(list.choices.data(), list.count))
        candidates_.push_back(choice.kind == DeviceChoice::kCpu ? cpu_device() : find(choice));
}

uint32_t DeviceChoices::usable_cards() const {
    return std::ranges::count_if(
        candidates_, [](const DeviceCandidate& one) { return one.kind == DeviceKind::kCuda && one.problem.empty(); });
}

bool DeviceChoices::lacks_cards() const {
    return !remark_.empty() ||
           std::ranges::any_of(candidates_, [](const DeviceCandidate& one) { return !one.problem.empty(); });
}

const std::vector<DeviceCandidate>& DeviceChoices::cards() {
    if (cards_.empty() && driver_problem_.empty()) {
        try {
            cards_ = cuda_devices();
        } catch (const DeviceError& error) {
            driver_problem_ = error.what();
        }
    }
    return cards_;
}

DeviceCandidate DeviceChoices::find(const DeviceChoice& choice) {
    for (size_t ordinal = 0; ordinal < cards().size(); ++ordinal) {
        const DeviceCandidate& card = cards_[ordinal];
        if (choice.kind == DeviceChoice::kUuid ? choice.has_uuid(card.uuid) : choice.ordinal == ordinal) return card;
    }
    const std::string name = "GPU " + std::string(choice.text);
    const std::string cause =
        driver_problem_.empty() ? "the driver shows " + std::to_string(cards_.size()) : driver_problem_;
    return {DeviceKind::kCuda, name, "", name + " of pg_gpu.devices does not exist: " + cause, nullptr};
}

void DeviceChoices::choose_automatically() {
    for (const DeviceCandidate& card : cards()) {
        if (!card.problem.empty()) {
            remark_ += (remark_.empty() ? "" : "; ") + card.name + " cannot be used: " + card.problem;
        } else if (candidates_.size() < kMaxDevices) {
            candidates_.push_back(card);
        }
    }
    if (!candidates_.empty()) return;
    remark_ += driver_problem_ + "; using the CPU device";
    candidates_.push_back(cpu_device());
}

}  // namespace pg_gpu
