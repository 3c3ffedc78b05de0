#include "src/plan/query_plan.h"

#include "src/node_walk.h"

extern "C" {
#include "nodes/makefuncs.h"
#include "nodes/value.h"
}

namespace pg_gpu {
namespace {

// The serial form is a list of integers and a list of nodes, each in the order in which `fields` gives them.
template <bool kWrites>
class Archive {
public:
    Archive(List* given_integers, List* given_nodes) : integers(given_integers), nodes(given_nodes) {}

    void operator()(auto&... fields) { (pass(fields), ...); }

    List* integers;
    List* nodes;

private:
    template <class T>
    void pass(T& value) {
        if constexpr (std::is_class_v<T>) {
            value.fields(*this);
        } else if constexpr (std::is_pointer_v<T>) {
            if (kWrites) nodes = lappend(nodes, value);
            if (!kWrites) value = static_cast<T>(list_nth(nodes, next_node_++));
        } else if (kWrites) {
            integers = lappend_int(integers, static_cast<int>(value));
        } else {
            value = static_cast<T>(list_nth_int(integers, next_integer_++));
        }
    }

    void pass(double& estimate) {
        int bits = std::bit_cast<int>(static_cast<float>(std::min(estimate, 1e30)));
        pass(bits);
        estimate = std::bit_cast<float>(bits);
    }

    void pass(QueryNode*& node) {
        if (!kWrites) node = make<QueryNode>();
        pass(*node);
    }

    template <class T>
    void pass(Vector<T>& values) {
        size_t count = values.size();
        pass(count);
        values.resize(count);
        for (T& value : values) pass(value);
    }

    template <class... Kinds>
    void pass(std::variant<Kinds...>& work) {
        size_t index = work.index();
        pass(index);
        if (!kWrites) static_cast<void>(((index-- == 0 && (work = Kinds{}, true)) || ...));
        std::visit([this](auto& one) { this->pass(one); }, work);
    }

    int next_integer_ = 0;
    int next_node_ = 0;
};

}  // namespace

// Without an order, all the rows of a partition are each other's peers.
bool QueryNode::Window::frames_whole_partitions() const {
    const bool has_only_peers = order.empty() && (frame & FRAMEOPTION_ROWS) == 0;
    const auto reaches = [&](int edge, int own) { return (frame & (has_only_peers ? edge | own : edge)) != 0; };
    return (frame & FRAMEOPTION_EXCLUSION) == 0 &&
           reaches(FRAMEOPTION_START_UNBOUNDED_PRECEDING, FRAMEOPTION_START_CURRENT_ROW) &&
           reaches(FRAMEOPTION_END_UNBOUNDED_FOLLOWING, FRAMEOPTION_END_CURRENT_ROW);
}

Node* QueryPlan::with_origins(const Node* expression) const {
    if (IsA(expression, Var)) return as<Node>(origin_of(as<Var>(expression)->varattno));
    return with_children(expression, [this](const Node* child) { return with_origins(child); });
}

Node* QueryPlan::column(ColumnId id) const {
    const Node* origin = origin_of(id);
    return as<Node>(makeVar(INDEX_VAR, static_cast<AttrNumber>(id), exprType(origin), exprTypmod(origin),
                            exprCollation(origin), 0));
}

List* QueryPlan::to_nodes() {
    Archive<true> archive(NIL, NIL);
    archive(*this);
    return lappend(lappend(NIL, archive.integers), archive.nodes);
}

QueryPlan* QueryPlan::from_nodes(const List* list) {
    Archive<false> archive(each<List>(list)[0], each<List>(list)[1]);
    auto* plan = make<QueryPlan>();
    archive(*plan);
    return plan;
}

Bitmapset* add_columns_of(Bitmapset* columns, const void* expression) {
    any_node(as<Node>(expression), [&](const Node* node) {
        if (IsA(node, Var)) columns = bms_add_member(columns, as<Var>(node)->varattno);
        return false;
    });
    return columns;
}

}  // namespace pg_gpu
