# Turns the results of one phase and data set into a Markdown table.
# Each input line is: engine, processes, baseline engine or "-", whether it streams, query, ms, status.
# Variables: queries (their order), bytes (the table's size), bandwidth (GB/s, or empty).

BEGIN {
    mark["not_offloaded"] = "†"
    meaning["not_offloaded"] = "The plan has no Gpu node: the planner kept the stock plan."
    mark["fell_back"] = "‡"
    meaning["fell_back"] = "Some of the work fell back from the device to the backend."
}

{
    if (!($1 in processes))
        engines[++engine_count] = $1
    processes[$1] = $2
    baseline[$1] = $3
    streams[$1] = $4 == "true"
    measured[$5]
    status[$1, $5] = $7
    if ($7 != "wrong" && $7 != "error")
        ms[$1, $5] = $6
}

function add_column(kind, engine, title) {
    column_kind[++column_count] = kind
    column_engine[column_count] = engine
    column_title[column_count] = title
}

function add_columns(engine) {
    add_column("time", engine, engine " (" processes[engine] "), ms")
    if (baseline[engine] in processes)
        add_column("speedup", engine, "vs " baseline[engine])
    if (streams[engine] && bandwidth > 0)
        add_column("share", engine, "of bandwidth")
}

# A cell's number, or 0 if it has none.
function value(kind, engine, query) {
    if (!((engine, query) in ms))
        return 0
    if (kind == "time")
        return ms[engine, query]
    if (kind == "speedup")
        return ((baseline[engine], query) in ms) ? ms[baseline[engine], query] / ms[engine, query] : 0
    return status[engine, query] == "ok" ? 100 * bytes / (ms[engine, query] / 1000) / (bandwidth * 1e9) : 0
}

function format(kind, number) {
    if (number == 0)
        return ""
    if (kind == "share")
        return sprintf("%.0f%%", number)
    if (kind == "speedup")
        return sprintf(number < 10 ? "%.2f×" : "%.1f×", number)
    return sprintf(number < 10 ? "%.2f" : number < 100 ? "%.1f" : "%.0f", number)
}

function cell(column, query,    kind, engine, number, state) {
    kind = column_kind[column]
    engine = column_engine[column]
    number = value(kind, engine, query)
    if (number > 0) {
        log_sum[column] += log(number)
        filled[column]++
    }
    state = status[engine, query]
    if (kind != "time" || state == "ok" || state == "")
        return format(kind, number)
    if (!(state in mark))
        return "**" toupper(state) "**"
    marked[state]
    return format(kind, number) " " mark[state]
}

END {
    for (i = 1; i <= engine_count; i++)
        if (baseline[engines[i]] == "-")
            add_columns(engines[i])
    for (i = 1; i <= engine_count; i++)
        if (baseline[engines[i]] != "-")
            add_columns(engines[i])

    line = "| Query |"
    rule = "|---|"
    for (c = 1; c <= column_count; c++) {
        line = line " " column_title[c] " |"
        rule = rule "---:|"
    }
    print line "\n" rule

    query_count = split(queries, query_names, " ")
    for (q = 1; q <= query_count; q++) {
        if (!(query_names[q] in measured))
            continue
        row_count++
        line = "| `" query_names[q] "` |"
        for (c = 1; c <= column_count; c++)
            line = line " " cell(c, query_names[q]) " |"
        print line
    }

    line = "| Geometric mean |"
    for (c = 1; c <= column_count; c++) {
        mean = filled[c] ? format(column_kind[c], exp(log_sum[c] / filled[c])) : ""
        line = line " " mean (filled[c] && filled[c] < row_count ? " (of " filled[c] ")" : "") " |"
    }
    print line

    for (state in marked)
        print "\n" mark[state] " " meaning[state]
}
