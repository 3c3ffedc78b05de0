# Turns one or more results files into Markdown: a section for each phase. bench/lib/results.sh describes the lines.

BEGIN {
    FS = "\t"
    mark["not_offloaded"] = "†"
    meaning["not_offloaded"] = "The plan has no Gpu node: the planner kept the stock plan."
    mark["fell_back"] = "‡"
    meaning["fell_back"] = "Some of the work fell back from the device to the backend."
    mark["streamed"] = "§"
    meaning["streamed"] = "Some pages were still streamed."
}

# Lists keep the order in which their members first appear.
function add(list, member) {
    if (!((list, member) in is_listed))
        members[list, ++size[list]] = member
    is_listed[list, member]
}

{ add("phases", $2) }

$1 == "note" { add($2 " notes", $3) }

$1 == "failure" { add($2 " notes", "**FAILED:** " $3) }

$1 == "figure" { add($2 " figures", "| " $3 " | " $4 " |") }

$1 == "table" {
    table = $2 " " $3
    heading[table] = sprintf("%s: %s rows, %.0f MB", $3, $4, $5 / 1048576)
    link_ms[table] = $6 > 0 ? $5 / ($6 * 1e6) : 0
}

$1 == "time" {
    table = $2 " " $3
    add($2 " tables", table)
    add(table " engines", $4)
    add(table " queries", $8)
    processes[table, $4] = $5
    baselines[$4] = $6
    streams[$4] = $7 == "true"
    status[table, $4, $8] = $10
    if ($10 != "wrong" && $10 != "error")
        ms[table, $4, $8] = $9
    if ($11 != "") {
        kernel_ms[table, $4, $8] = $11
        has_kernel[table, $4]
    }
}

function add_column(kind, engine, title, baseline) {
    column_kind[++column_count] = kind
    column_engine[column_count] = engine
    column_title[column_count] = title
    column_baseline[column_count] = baseline
    log_sum[column_count] = filled[column_count] = 0
}

function add_columns(engine,    names, count, i) {
    add_column("time", engine, engine " (" processes[table, engine] "), ms")
    count = split(baselines[engine], names, " ")
    for (i = 1; i <= count; i++)
        if ((table, names[i]) in processes)
            add_column("speedup", engine, "vs " names[i], names[i])
    if (streams[engine] && link_ms[table] > 0)
        add_column("share", engine, "of bandwidth")
    if ((table, engine) in has_kernel)
        add_column("kernel", engine, "kernel, ms")
}

# A cell's number, or 0 if it has none.
function value(column, query,    kind, key, baseline) {
    kind = column_kind[column]
    key = table SUBSEP column_engine[column] SUBSEP query
    baseline = table SUBSEP column_baseline[column] SUBSEP query
    if (!(key in ms))
        return 0
    if (kind == "time")
        return ms[key]
    if (kind == "kernel")
        return kernel_ms[key] + 0
    if (kind == "speedup")
        return (baseline in ms) ? ms[baseline] / ms[key] : 0
    return status[key] == "ok" ? 100 * link_ms[table] / ms[key] : 0
}

function format(kind, number) {
    if (number == 0)
        return ""
    if (kind == "share")
        return sprintf("%.0f%%", number)
    return sprintf(number < 10 ? "%.2f" : number < 100 ? "%.1f" : "%.0f", number) (kind == "speedup" ? "×" : "")
}

function cell(column, query,    kind, number, state) {
    kind = column_kind[column]
    number = value(column, query)
    if (number > 0) {
        log_sum[column] += log(number)
        filled[column]++
    }
    state = status[table, column_engine[column], query]
    if (kind != "time" || state == "ok" || state == "")
        return format(kind, number)
    if (!(state in mark))
        return "**" toupper(state) "**"
    add(table " marks", mark[state] " " meaning[state])
    return format(kind, number) " " mark[state]
}

function print_list(list, before, prefix,    i) {
    if (size[list] > 0)
        print before
    for (i = 1; i <= size[list]; i++)
        print prefix members[list, i]
}

function print_means(rows,    c, line, mean) {
    line = "| Geometric mean |"
    for (c = 1; c <= column_count; c++) {
        mean = filled[c] ? format(column_kind[c], exp(log_sum[c] / filled[c])) : ""
        line = line " " mean (filled[c] && filled[c] < rows ? " (of " filled[c] ")" : "") " |"
    }
    print line
}

function print_table(    engines, queries, i, c, line, rule) {
    engines = table " engines"
    queries = table " queries"
    column_count = 0
    for (i = 1; i <= size[engines]; i++)
        if (baselines[members[engines, i]] == "")
            add_columns(members[engines, i])
    for (i = 1; i <= size[engines]; i++)
        if (baselines[members[engines, i]] != "")
            add_columns(members[engines, i])

    line = "| Query |"
    rule = "|---|"
    for (c = 1; c <= column_count; c++) {
        line = line " " column_title[c] " |"
        rule = rule "---:|"
    }
    print "\n### " heading[table] "\n\n" line "\n" rule
    for (i = 1; i <= size[queries]; i++) {
        line = "| `" members[queries, i] "` |"
        for (c = 1; c <= column_count; c++)
            line = line " " cell(c, members[queries, i]) " |"
        print line
    }
    if (size[queries] > 1)
        print_means(size[queries])
    print_list(table " marks", "", "- ")
}

END {
    for (p = 1; p <= size["phases"]; p++) {
        phase = members["phases", p]
        print (p > 1 ? "\n" : "") "## Phase " phase
        print_list(phase " notes", "", "- ")
        for (t = 1; t <= size[phase " tables"]; t++) {
            table = members[phase " tables", t]
            print_table()
        }
        print_list(phase " figures", "\n| Figure | Value |\n|---|---|", "")
    }
}
