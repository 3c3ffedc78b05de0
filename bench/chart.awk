# Draws one table of a results file as SVG: a row for each query, and a mark for each engine on a logarithmic axis.
# The background is transparent and every colour is a mid tone, so one file suits light and dark pages.
# The marks differ in shape too. Variables: phase, table.

BEGIN {
    FS = "\t"
    engine_count = split("gpu_resident duckdb stock", engines, " ")
    label["gpu_resident"] = "pg_gpu"
    label["duckdb"] = "DuckDB"
    label["stock"] = "PostgreSQL"
    colour["gpu_resident"] = "#2a9d4b"
    colour["duckdb"] = "#c27c0e"
    colour["stock"] = "#3f83d6"
    shape["gpu_resident"] = "m-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0"
    shape["duckdb"] = "m0-7l7 7-7 7-7-7z"
    shape["stock"] = "m-5-5h10v10h-10z"
    INK = "#777e87"
    WIDTH = 800
    LEFT = 130
    RIGHT = 670
    TOP = 64
    ROW = 32
}

$2 != phase || $3 != table { next }

$1 == "table" { rows = $4 }

$1 == "time" && ($4 in label) && $10 != "wrong" && $10 != "error" {
    if (!($8 in is_listed))
        queries[++query_count] = $8
    is_listed[$8]
    processes[$4] = $5
    ms[$4, $8] = $9
    if (least == "" || $9 < least)
        least = $9
    if ($9 > most)
        most = $9
}

function log10(number) { return log(number) / log(10) }

function floor(number) { return int(number) - (number < int(number)) }

function x_of(time) { return LEFT + (RIGHT - LEFT) * (log10(time) - first_decade) / (last_decade - first_decade) }

function rounded(number) { return sprintf(number < 10 ? "%.1f" : "%.0f", number) }

function text(x, y, anchor, words, style) {
    printf "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\"%s>%s</text>\n", x, y, anchor, style, words
}

function line(x1, y1, x2, y2) {
    printf "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-opacity=\".3\"/>\n", x1, y1, x2, y2, INK
}

function mark(engine, x, y) { printf "<path d=\"M%.1f %.1f%s\" fill=\"%s\"/>\n", x, y, shape[engine], colour[engine] }

# Only an engine that has every query has a mean.
function add_means(name,    e, q, sum) {
    for (e = 1; e <= engine_count; e++) {
        sum = 0
        for (q = 1; q <= query_count && ((engines[e], queries[q]) in ms); q++)
            sum += log(ms[engines[e], queries[q]])
        if (q > query_count)
            ms[engines[e], name] = exp(sum / query_count)
    }
    queries[++query_count] = name
}

function draw_legend(    e, x) {
    x = LEFT
    for (e = 1; e <= engine_count; e++) {
        if (!(engines[e] in processes))
            continue
        mark(engines[e], x, 40)
        text(x + 12, 45, "start", label[engines[e]] (e > 1 ? ", " processes[engines[e]] " cores" : ", resident"))
        x += 175
    }
    text(WIDTH - 8, 45, "end", "vs PostgreSQL")
}

function draw_axis(bottom,    decade, time) {
    for (decade = first_decade; decade <= last_decade; decade++) {
        time = 10 ^ decade
        line(x_of(time), TOP - 4, x_of(time), bottom)
        text(x_of(time), bottom + 18, "middle", time < 1000 ? time " ms" : time / 1000 " s")
    }
}

function draw_row(query, y, style,    e) {
    text(LEFT - 14, y + 5, "end", query, style)
    line(LEFT, y, RIGHT, y)
    for (e = engine_count; e >= 1; e--)
        if ((engines[e], query) in ms)
            mark(engines[e], x_of(ms[engines[e], query]), y)
    if ((("stock", query) in ms) && (("gpu_resident", query) in ms))
        text(WIDTH - 8, y + 5, "end", rounded(ms["stock", query] / ms["gpu_resident", query]) "×",
             " font-weight=\"bold\" fill=\"" colour["gpu_resident"] "\"")
}

END {
    if (query_count == 0) {
        print "error: the results have no times for " table " in the phase " phase > "/dev/stderr"
        exit 1
    }
    first_decade = floor(log10(least))
    last_decade = floor(log10(most)) + 1
    add_means("geometric mean")
    bottom = TOP + query_count * ROW
    title = "Query time on " (rows >= 1e6 ? rows / 1e6 " million" : rows) " rows, log scale: further left is faster"

    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\"",
           WIDTH, bottom + 28, WIDTH, bottom + 28
    printf " font-family=\"Helvetica, Arial, sans-serif\" font-size=\"14\" fill=\"%s\">\n<title>%s</title>\n", INK, title
    text(WIDTH / 2, 17, "middle", title, " font-weight=\"bold\"")
    draw_legend()
    draw_axis(bottom)
    for (q = 1; q <= query_count; q++)
        draw_row(queries[q], TOP + (q - 0.5) * ROW, q == query_count ? " font-weight=\"bold\"" : "")
    print "</svg>"
}
