#include "src/engine/host_values.h"

#include "src/compiler/limits.h"

extern "C" {
#include "access/detoast.h"
}

namespace pg_gpu {
namespace {

template <class Field>
Plane upload_plane(QueryDevice& device, const Vector<Value>& values, Bounds bounds, Field Value::*field) {
    Vector<uint8_t> bytes(values.size() * bounds.width());
    Plane plane{bytes.data(), bounds.least, bounds.most, bounds.width()};
    for (uint32_t row = 0; row < values.size(); ++row) plane.store(row, values[row].*field);
    plane.data = device.upload(bytes.data(), bytes.size());
    return plane;
}

}  // namespace

HostColumns::HostColumns(QueryDevice& device, std::span<const Oid> types) : device_(device), values_(types.size()) {
    for (const Oid type : types) layouts_.push_back(TypeLayout::of(type));
}

void HostColumns::add(NullableDatum datum) {
    const TypeLayout& layout = layouts_[added_ % layouts_.size()];
    if (datum.isnull) return add_value(absent(null));
    const bool is_too_long = layout.length == -1 && toast_raw_datum_size(datum.value) > kMaxOperandBytes + VARHDRSZ;
    add_value(is_too_long ? absent(undecided) : operand_value(datum.value, layout));
}

void HostColumns::add_value(Value value) {
    const size_t column = added_ % layouts_.size();
    if (value.is_present() && holds_bytes(layouts_[column].storage)) {
        const Bytes text = unpack<Bytes>(value);
        // The table of a time zone is read as words.
        if (text.size % 8 == 0) strings_.resize(align_up<size_t>(strings_.size(), 8));
        value.low = static_cast<int64_t>(strings_.size());
        strings_.insert(strings_.end(), text.data, text.data + text.size);
    }
    values_[column].push_back(value);
    count();
}

void HostColumns::count() {
    if (!limits::kHostBytes.allows(++added_ * sizeof(Value) + strings_.size()))
        device_.fail(limits::kHostBytes.refusal);
}

StoredRows HostColumns::upload() {
    StoredRows stored{device_.is_working() ? static_cast<uint32_t>(rows()) : 0, {}, {}};
    const int64_t strings = address_of(device_.upload(strings_.data(), strings_.size()));
    for (size_t i = 0; i < values_.size(); ++i) {
        Vector<Value>& values = values_[i];
        values.resize(stored.rows);
        Shape shape = Shape::integers(0, 0);
        for (Value& value : values) {
            if (holds_bytes(layouts_[i].storage)) value.low += strings;
            shape = shape.with(Shape::of(value), &value == values.data());
        }
        stored.shapes.push_back(shape);
        stored.columns.push_back({upload_plane(device_, values, shape.low, &Value::low),
                                  upload_plane(device_, values, shape.high, &Value::high),
                                  upload_plane(device_, values, shape.tag, &Value::tag)});
    }
    return stored;
}

Downloads::Downloads(Engine& engine, Flow flow, const Terms& terms, std::span<const Oid> types)
    : engine_(engine), flow_(std::move(flow)), terms_(terms) {
    constexpr uint64_t kBatchBytes = uint64_t{32} << 20;
    constexpr int64_t kLongString = 2048;
    uint64_t row_bytes = 1;
    for (size_t i = 0; i < terms.size(); ++i) {
        layouts_.push_back(TypeLayout::of(types[i]));
        // A computed string has no known bound, and is seldom long. One from the host has a true one.
        const int64_t most = terms[i]->shape.high.most;
        row_bytes += sizeof(Value) + (!holds_bytes(layouts_[i].storage) ? 0
                                      : most > kMaxLongBytes            ? kLongString
                                                                        : most);
    }
    batch_rows_ = static_cast<uint32_t>(kBatchBytes / row_bytes);
    engine.settle(flow_);
    if (flow_.rows > batch_rows_) stored_ = engine.store(flow_, terms);
}

bool Downloads::fetch(uint32_t first) {
    Flow some = stored_ ? engine_.flow_over(stored_->slice(first, std::min(batch_rows_, flow_.rows - first))) : flow_;
    Terms terms;
    for (uint32_t i = 0; i < terms_.size(); ++i) terms.push_back(stored_ ? Engine::column_of(some, i) : terms_[i]);
    first_ = first;
    batch_ = make<StoredRows>(engine_.download(some, terms, layouts_));
    for (size_t i = 0; i < batch_->columns.size(); ++i) {
        for (uint32_t row = 0; row < batch_->rows && batch_->shapes[i].may_be_undecided(); ++row) {
            if (batch_->columns[i].tag[row] >= kUndecidedTag) engine_.device.fail(kLeftUndecided);
        }
    }
    return engine_.device.is_working();
}

}  // namespace pg_gpu
