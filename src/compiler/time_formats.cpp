#include "src/compiler/time_formats.h"

namespace pg_gpu {
namespace {

using Item = TimeFormat::Item;

struct Keyword {
    std::string_view spelling;  // a number's may be in lower case too
    Item item;
};

constexpr Item number(TimeFormat::Part part, uint8_t digits) { return {part, 0, digits, true}; }
constexpr Item field(Field which, uint8_t digits) {
    return {TimeFormat::kField, static_cast<uint8_t>(which), digits, true};
}
constexpr Item word(TimeFormat::Part part, TimeFormat::Letters letters, uint8_t width) {
    return {part, letters, width, true};
}

constexpr Item kUnsupported{TimeFormat::kLiteral, 0, 0, false};
constexpr auto kMonth = TimeFormat::kMonthName;
constexpr auto kDay = TimeFormat::kDayName;
constexpr auto kHalf = TimeFormat::kHalfOfDay;
constexpr auto kUpper = TimeFormat::kUpper;
constexpr auto kLower = TimeFormat::kLower;
constexpr auto kCapitalized = TimeFormat::kCapitalized;

// The first that matches counts. Those that are unsupported could otherwise be read as two of the rest.
// clang-format off
constexpr Keyword kKeywords[] = {
    {"SSSS", kUnsupported}, {"IDDD", kUnsupported},
    {"MONTH", word(kMonth, kUpper, 9)}, {"Month", word(kMonth, kCapitalized, 9)}, {"month", word(kMonth, kLower, 9)},
    {"MON", word(kMonth, kUpper, 3)}, {"Mon", word(kMonth, kCapitalized, 3)}, {"mon", word(kMonth, kLower, 3)},
    {"DAY", word(kDay, kUpper, 9)}, {"Day", word(kDay, kCapitalized, 9)}, {"day", word(kDay, kLower, 9)},
    {"DY", word(kDay, kUpper, 3)}, {"Dy", word(kDay, kCapitalized, 3)}, {"dy", word(kDay, kLower, 3)},
    {"AM", word(kHalf, kUpper, 2)}, {"PM", word(kHalf, kUpper, 2)},
    {"am", word(kHalf, kLower, 2)}, {"pm", word(kHalf, kLower, 2)},
    {"YYYY", field(Field::kYear, 4)}, {"YY", number(TimeFormat::kShortYear, 2)}, {"IYYY", field(Field::kIsoYear, 4)},
    {"Q", field(Field::kQuarter, 1)}, {"MM", field(Field::kMonth, 2)}, {"IW", field(Field::kWeek, 2)},
    {"WW", number(TimeFormat::kWeekOfYear, 2)}, {"W", number(TimeFormat::kWeekOfMonth, 1)},
    {"DDD", field(Field::kDayOfYear, 3)}, {"DD", field(Field::kDay, 2)}, {"D", number(TimeFormat::kDayFromSunday, 1)},
    {"ID", field(Field::kIsoDayOfWeek, 1)},
    {"HH24", field(Field::kHour, 2)}, {"HH12", number(TimeFormat::kClockHour, 2)},
    {"HH", number(TimeFormat::kClockHour, 2)}, {"MI", field(Field::kMinute, 2)}, {"SS", field(Field::kSecond, 2)},
    {"MS", number(TimeFormat::kMilliseconds, 3)}, {"US", number(TimeFormat::kMicroseconds, 6)},
};
// clang-format on

bool starts_with_keyword(std::string_view text, const Keyword& keyword) {
    const auto lowered = [](char letter) { return static_cast<char>(pg_ascii_tolower(letter)); };
    return text.starts_with(keyword.spelling) ||
           (keyword.item.part < TimeFormat::kMonthName &&
            std::ranges::equal(text.substr(0, keyword.spelling.size()), keyword.spelling, {}, {}, lowered));
}

// Any letter that is outside quotes and no part of a known keyword might be part of another.
std::optional<Vector<Item>> parse(std::string_view text) {
    Vector<Item> items;
    for (bool is_quoted = false; !text.empty();) {
        const auto byte = static_cast<uint8_t>(text.front());
        if (byte == '\\') return std::nullopt;
        if (is_quoted || (byte | 0x20) < 'a' || (byte | 0x20) > 'z') {
            is_quoted = is_quoted != (byte == '"');
            if (byte != '"') items.push_back({TimeFormat::kLiteral, byte, 1, false});
            text.remove_prefix(1);
            continue;
        }
        const bool is_unpadded = text.starts_with("FM") || text.starts_with("fm");
        if (is_unpadded) text.remove_prefix(2);
        const Keyword* keyword =
            std::ranges::find_if(kKeywords, [&](const Keyword& one) { return starts_with_keyword(text, one); });
        if (keyword == std::end(kKeywords) || keyword->item.width == 0) return std::nullopt;
        Item& item = items.emplace_back(keyword->item);
        item.is_padded =
            !is_unpadded || item.part == TimeFormat::kMilliseconds || item.part == TimeFormat::kMicroseconds;
        text.remove_prefix(keyword->spelling.size());
    }
    return items.empty() ? std::nullopt : std::optional(items);
}

}  // namespace

Operand translate_to_char(Translator& translator, const Call& call) {
    const Operand local = translator.apply(call.step, translator.translate(call.arguments[0]));
    const std::optional<Datum> pattern = translator.require_constant(call.arguments[1], "the pattern of to_char");
    if (!pattern) return translator.without_constant(call.arguments[1], {local});
    ProgramBuilder& builder = translator.builder();
    if (!builder.check(limits::kFormatBytes, varlena_contents(*pattern).size)) return builder.refuse(nullptr);
    const std::optional<Vector<Item>> items = parse(c_string_of(*pattern));
    if (!items) return translator.refuse("its pattern of to_char is not supported on the device");
    const int64_t offset = builder.add_table(sizeof(TimeFormat) + items->size() * sizeof(Item));
    TimeFormat& format = *builder.table<TimeFormat>(offset);
    format.count = static_cast<uint32_t>(items->size());
    for (const Item& item : *items) format.most_bytes += item.width;
    std::ranges::copy(*items, at_offset<Item>(&format, sizeof(TimeFormat)));
    return translator.apply_with(op<format_local>, {local}, offset);
}

}  // namespace pg_gpu
