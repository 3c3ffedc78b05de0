#include "src/device/device_list.h"

#include <strings.h>

#include <cctype>
#include <charconv>

namespace pg_gpu {
namespace {

bool same_letters(std::string_view a, std::string_view b) {
    return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

std::string_view trimmed(std::string_view text) {
    const auto is_space = [](char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; };
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    return text;
}

std::string_view without_prefix(std::string_view uuid) {
    if (uuid.size() > 4 && (same_letters({uuid.data(), 4}, "GPU-") || same_letters({uuid.data(), 4}, "MIG-"))) {
        uuid.remove_prefix(4);
    }
    return uuid;
}

bool is_uuid(std::string_view text) {
    text = without_prefix(text);
    if (text.size() != 36) return false;
    for (size_t i = 0; i < text.size(); ++i) {
        const bool is_gap = i == 8 || i == 13 || i == 18 || i == 23;
        if (is_gap ? text[i] != '-' : std::isxdigit(static_cast<unsigned char>(text[i])) == 0) return false;
    }
    return true;
}

}  // namespace

bool DeviceChoice::has_uuid(std::string_view uuid) const {
    return same_letters(without_prefix(text), without_prefix(uuid));
}

DeviceList DeviceList::parse(std::string_view text) {
    DeviceList list{};
    if (same_letters(trimmed(text), "auto")) return list;
    for (bool more = true; more;) {
        const size_t length = std::min(text.find(','), text.size());
        DeviceChoice choice{DeviceChoice::kOrdinal, 0, trimmed({text.data(), length})};
        more = length < text.size();
        text.remove_prefix(more ? length + 1 : length);

        const char* end = choice.text.data() + choice.text.size();
        const std::from_chars_result number = std::from_chars(choice.text.data(), end, choice.ordinal);
        if (same_letters(choice.text, "cpu")) {
            choice.kind = DeviceChoice::kCpu;
        } else if (is_uuid(choice.text)) {
            choice.kind = DeviceChoice::kUuid;
        } else if (number.ec != std::errc() || number.ptr != end) {
            list.problem = R"(Use "auto" alone, or a comma-separated list of GPU numbers, GPU UUIDs and "cpu".)";
            break;
        }
        if (list.count == kMaxDevices) {
            static_assert(kMaxDevices == 16);
            list.problem = "The list may have at most 16 entries.";
            break;
        }
        list.choices[list.count++] = choice;
    }
    return list;
}

}  // namespace pg_gpu
