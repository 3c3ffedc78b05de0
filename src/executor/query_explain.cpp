#include "src/executor/query_explain.h"

#include "src/node_walk.h"

extern "C" {
#include "nodes/makefuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"
#include "utils/typcache.h"
}

namespace pg_gpu {
namespace {

constexpr std::array kStepNames = {"Scan",      "Host Rows", "Shared Rows", "Bind",   "Bindings",
                                   "Filter",    "Project",   "Host Call",   "Expand", "Join",
                                   "Aggregate", "Sort",      "Limit",       "Window", "Append"};
static_assert(kStepNames.size() == std::variant_size_v<QueryNode::Work>);
constexpr std::array kJoinNames = {"Inner", "Left", "Single", "Semi", "Anti", "Mark"};

class StepWriter {
public:
    StepWriter(const QueryState& query, List* ancestors, ExplainState* output)
        : query_(query),
          plan_(*query.plan),
          output_(output),
          context_(set_deparse_context_plan(output->deparse_cxt, query.state.ss.ps.plan, ancestors)),
          is_shown_(plan_.shared_trees.size()) {}

    void write_steps(const char* label, std::span<QueryNode* const> nodes) {
        if (nodes.empty()) return;
        ExplainOpenGroup(label, label, false, output_);
        for (const QueryNode* node : nodes) write_step(*node);
        ExplainCloseGroup(label, label, false, output_);
    }

private:
    [[nodiscard]] bool is_text() const { return output_->format == EXPLAIN_FORMAT_TEXT; }

    void write_step(const QueryNode& node) {
        check_stack_depth();
        ExplainOpenGroup("Step", nullptr, true, output_);
        is_text() ? write_heading(node) : write_properties(node);
        if (is_text()) ++output_->indent;
        std::visit([this](const auto& work) { this->describe(work); }, node.work);
        if (output_->verbose)
            list("Output", node.outputs, [&](ColumnId column) { return text_of(plan_.column(column)); });
        // A shared tree is shown under its first reader.
        const auto* shared = std::get_if<QueryNode::Shared>(&node.work);
        const bool shows_tree = shared != nullptr && is_shown_[shared->tree]++ == 0;
        const bool may_hide = shared != nullptr || std::holds_alternative<QueryNode::Filter>(node.work);
        const bool was_secret = std::exchange(is_secret_, is_secret_ || (plan_.hides_rows && may_hide));
        write_steps("Inputs", shows_tree ? std::span(&plan_.shared_trees[shared->tree], 1) : std::span(node.inputs));
        is_secret_ = was_secret;
        if (is_text()) --output_->indent;
        ExplainCloseGroup("Step", nullptr, true, output_);
    }

    [[nodiscard]] const NodeStatistics* statistics_of(const QueryNode& node) const {
        const bool has_run = !query_.of_nodes.empty() && query_.of_nodes[node.number].has_run;
        return has_run && !is_secret_ ? &query_.of_nodes[node.number] : nullptr;
    }

    // How much memory a step takes depends on the range of its keys, in hidden rows too.
    [[nodiscard]] bool shows_memory() const { return output_->timing && !plan_.hides_rows; }
    static double milliseconds(Duration time) { return std::chrono::duration<double, std::milli>(time).count(); }

    [[nodiscard]] const char* alias_of(const QueryNode::Scan& scan) const {
        const char* alias = each<char>(output_->rtable_names)[scan.entry - 1];
        return alias != nullptr ? alias : rt_fetch(scan.entry, output_->rtable)->eref->aliasname;
    }

    void write_heading(const QueryNode& node) const {
        StringInfo text = output_->str;
        appendStringInfoSpaces(text, 2 * output_->indent);
        if (const auto* join = std::get_if<QueryNode::Join>(&node.work))
            appendStringInfo(text, "%s ", kJoinNames[join->kind]);
        appendStringInfoString(text, kStepNames[node.work.index()]);
        if (const auto* shared = std::get_if<QueryNode::Shared>(&node.work))
            appendStringInfo(text, " %d", shared->tree + 1);
        if (const auto* scan = std::get_if<QueryNode::Scan>(&node.work)) {
            const char* name = get_rel_name(scan->tables[0].relation);
            appendStringInfo(text, " on %s", quote_identifier(name));
            if (strcmp(name, alias_of(*scan)) != 0) appendStringInfo(text, " %s", quote_identifier(alias_of(*scan)));
            if (scan->tables.size() > 1) appendStringInfo(text, " and %zu more", scan->tables.size() - 1);
        }
        if (output_->costs) appendStringInfo(text, "  (rows=%.0f)", node.rows);
        if (const NodeStatistics* actual = statistics_of(node)) {
            appendStringInfo(text, " (actual rows=" UINT64_FORMAT, static_cast<uint64>(actual->rows));
            if (output_->timing) appendStringInfo(text, " time=%.3f", milliseconds(actual->time));
            if (shows_memory()) appendStringInfo(text, " memory=%zukB", actual->bytes / 1024);
            appendStringInfoChar(text, ')');
        } else if (output_->analyze && !is_secret_) {
            appendStringInfoString(text, " (never executed)");
        }
        appendStringInfoChar(text, '\n');
    }

    void write_properties(const QueryNode& node) const {
        ExplainPropertyText("Step Type", kStepNames[node.work.index()], output_);
        if (const auto* join = std::get_if<QueryNode::Join>(&node.work))
            ExplainPropertyText("Join Type", kJoinNames[join->kind], output_);
        if (const auto* shared = std::get_if<QueryNode::Shared>(&node.work))
            ExplainPropertyInteger("Shared Tree", nullptr, shared->tree + 1, output_);
        if (const auto* scan = std::get_if<QueryNode::Scan>(&node.work)) {
            ExplainPropertyText("Relation Name", get_rel_name(scan->tables[0].relation), output_);
            ExplainPropertyText("Alias", alias_of(*scan), output_);
            ExplainPropertyUInteger("Relations", nullptr, scan->tables.size(), output_);
        }
        if (output_->costs) ExplainPropertyFloat("Plan Rows", nullptr, node.rows, 0, output_);
        const NodeStatistics* actual = statistics_of(node);
        if (actual == nullptr) return;
        ExplainPropertyUInteger("Actual Rows", nullptr, actual->rows, output_);
        if (output_->timing) ExplainPropertyFloat("Actual Total Time", "ms", milliseconds(actual->time), 3, output_);
        if (shows_memory()) ExplainPropertyUInteger("Memory", "kB", actual->bytes / 1024, output_);
    }

    [[nodiscard]] const char* text_of(const Node* expression) const {
        return deparse_expression(plan_.with_origins(expression), context_,
                                  output_->verbose || list_length(output_->rtable) > 1, false);
    }

    void list(const char* label, const auto& items, const auto& text_of_item) const {
        List* texts = NIL;
        for (const auto& item : items) texts = lappend(texts, as<char>(text_of_item(item)));
        if (texts != NIL) ExplainPropertyList(label, texts, output_);
    }

    void clauses(const char* label, List* all) const {
        if (all != NIL) ExplainPropertyText(label, text_of(as<Node>(make_ands_explicit(all))), output_);
    }

    void describe(const QueryNode::Scan& scan) const { clauses("Filter", scan.clauses); }
    void describe(const QueryNode::Filter& filter) const { clauses("Filter", filter.clauses); }
    void describe(const QueryNode::Bind& bind) const {
        list("Arguments", each(bind.arguments), [&](const Node* one) { return text_of(one); });
    }

    void describe(const QueryNode::Project& project) const {
        list("Columns", project.columns, [&](const QueryNode::Computed& one) { return text_of(one.expression); });
    }

    void describe(const QueryNode::Join& join) const {
        list("Join Key", join.keys, [&](const QueryNode::JoinKey& key) {
            return psprintf("%s %s %s", text_of(key.left), key.null_is_key ? "IS NOT DISTINCT FROM" : "=",
                            text_of(key.right));
        });
        clauses("Join Filter", join.conditions);
    }

    void describe(const QueryNode::HostCall& call) const {
        ExplainPropertyText(call.is_zone ? "Time Zone" : "Call", text_of(call.expression), output_);
        if (call.guard != nullptr) ExplainPropertyText("Only If", text_of(call.guard), output_);
    }

    void describe(const QueryNode::Expand& expand) const {
        for (const bool is_on_host : {false, true}) {
            Vector<QueryNode::Set> sets = expand.sets;
            std::erase_if(
                sets, [&](const QueryNode::Set& set) { return (set.kind == QueryNode::Set::kOnHost) != is_on_host; });
            list(is_on_host ? "Calls" : "Sets", sets,
                 [&](const QueryNode::Set& set) { return text_of(set.expression); });
        }
    }

    void keys(const char* label, std::span<const QueryNode::GroupKey> all) const {
        list(label, all, [&](const QueryNode::GroupKey& key) { return text_of(key.expression); });
    }

    // PostgreSQL can print a window's call only beside its own node for the window.
    void describe(const QueryNode::Window& window) const {
        keys("Partition Key", window.partition);
        keys("Order Key", window.order);
        list("Functions", window.functions, [&](const QueryNode::Computed& one) {
            const WindowFunc& call = *as<WindowFunc>(one.expression);
            return text_of(as<Node>(makeFuncExpr(call.winfnoid, call.wintype, call.args, call.wincollid,
                                                 call.inputcollid, COERCE_EXPLICIT_CALL)));
        });
    }

    void describe(const QueryNode::Group& group) const {
        keys("Group Key", group.keys);
        list("Aggregates", group.aggregates, [&](const QueryNode::Computed& one) { return text_of(one.expression); });
    }

    void describe(const QueryNode::Sort& sort) const {
        list("Sort Key", sort.keys, [&](const QueryNode::SortKey& key) {
            bool is_descending = false;
            get_equality_op_for_ordering_op(key.order, &is_descending);
            return psprintf("%s%s%s", text_of(key.expression), is_descending ? " DESC" : "",
                            key.nulls_first == is_descending ? ""
                            : key.nulls_first                ? " NULLS FIRST"
                                                             : " NULLS LAST");
        });
    }

    void describe(const QueryNode::Limit& limit) const {
        if (limit.count != nullptr) ExplainPropertyText("Count", text_of(limit.count), output_);
        if (limit.offset != nullptr) ExplainPropertyText("Offset", text_of(limit.offset), output_);
        if (limit.binding != nullptr) ExplainPropertyText("For Each", text_of(limit.binding), output_);
        keys("With Ties", limit.ties);
    }

    static void describe(const auto& /*work*/) {}

    const QueryState& query_;
    const QueryPlan& plan_;
    ExplainState* output_;
    bool is_secret_ = false;  // the step is below a filter that may be a policy's, so its rows may be hidden ones
    List* context_;
    Vector<int> is_shown_;
};

// It has a range table and subqueries of its own.
void explain_fallback(const QueryState& query, ExplainState* output) {
    ExplainPropertyText("Fallback Reason", query.failure, output);
    ExplainOpenGroup("Fallback", "Fallback", true, output);
    ExplainState own = *output;
    own.settings = false;
    if (output->format == EXPLAIN_FORMAT_TEXT) ++own.indent;
    ExplainPrintPlan(&own, query.fallback);
    output->grouping_stack = own.grouping_stack;
    ExplainCloseGroup("Fallback", "Fallback", true, output);
}

}  // namespace

void explain_query(const QueryState& query, List* ancestors, ExplainState* output) {
    StepWriter(query, ancestors, output).write_steps("Steps", {&query.plan->root, 1});
    if (!output->analyze) return;
    const ScanStatistics& statistics = query.statistics;
    explain_devices(statistics, output);
    ExplainPropertyUInteger("Pages Resident", nullptr, statistics[Measure::kPagesResident], output);
    ExplainPropertyUInteger("Pages Streamed", nullptr, statistics[Measure::kPagesStreamed], output);
    const auto [device_bytes, host_bytes] = query.memory.peak_bytes;
    if (query.memory.passes > 0 && !query.plan->hides_rows)
        ExplainPropertyUInteger("Passes", nullptr, query.memory.passes, output);
    if (output->timing) {
        if (!query.plan->hides_rows) ExplainPropertyUInteger("Device Memory", "kB", device_bytes / 1024, output);
        if (!query.plan->hides_rows && host_bytes > 0)
            ExplainPropertyUInteger("Host Memory", "kB", host_bytes / 1024, output);
        ExplainPropertyFloat("Queue Time", "ms", static_cast<double>(statistics[Measure::kQueueTime]) / 1e6, 3, output);
        ExplainPropertyFloat("Kernel Time", "ms", static_cast<double>(statistics[Measure::kKernelTime]) / 1e6, 3,
                             output);
    }
    if (query.has_asked_host && !query.plan->hides_rows) ExplainPropertyBool("Undecided Values", true, output);
    if (query.fallback != nullptr) explain_fallback(query, output);
}

}  // namespace pg_gpu
