# Draws a quantile plot in SVG. Reads a tab-separated table with the columns tool, outcome and cpu_s, in which an
# outcome that starts with "correct" is a solved task.
# Usage: awk -v seconds=10 -f benchmarks/quantiles.awk results.tsv > docs/quantiles.svg

function x(count) { return 60 + 620 * count / most_tasks }
function y(time) { return 320 - 300 * log((time < shortest ? shortest : time) / shortest) / log(seconds / shortest) }

function label(across, down, anchor, text) {
    gsub(/&/, "\\&amp;", text)
    gsub(/</, "\\&lt;", text)
    printf "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\">%s</text>\n", across, down, anchor, text
}

# POSIX awk has no sort.
function insert(tool, time,    at) {
    for (at = ++solved[tool]; at > 1 && times[tool, at - 1] > time; at--) times[tool, at] = times[tool, at - 1]
    times[tool, at] = time
}

BEGIN { FS = "\t"; shortest = 0.01; split("#0072b2 #e69f00 #009e73 #cc79a7", colours, " ") }

NR == 1 { for (field = 1; field <= NF; field++) column[$field] = field; next }

{
    tool = $column["tool"]
    if (!tasks[tool]++) tools[++tool_count] = tool
    if (tasks[tool] > most_tasks) most_tasks = tasks[tool]
    if ($column["outcome"] ~ /^correct/) insert(tool, $column["cpu_s"] + 0)
}

END {
    print "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 700 370\" font-family=\"sans-serif\" font-size=\"13\">"
    print "<rect width=\"700\" height=\"370\" fill=\"white\"/>"
    for (time = shortest; time <= seconds * 1.001; time *= 10) {
        printf "<path d=\"M60 %.0fH680\" stroke=\"#ddd\"/>\n", y(time)
        label(52, y(time) + 4, "end", time " s")
    }
    for (count = 0; count <= most_tasks; count += 100) {
        printf "<path d=\"M%.0f 20V320\" stroke=\"#ddd\"/>\n", x(count)
        label(x(count), 338, "middle", count)
    }
    label(370, 360, "middle", "tasks solved within that CPU time each, of " most_tasks)
    for (number = 1; number <= tool_count; number++) {
        tool = tools[number]
        stroke = "fill=\"none\" stroke-width=\"2\" stroke=\"" colours[number] "\""
        printf "<polyline %s points=\"", stroke
        for (count = 1; count <= solved[tool]; count++) printf "%.1f,%.1f ", x(count), y(times[tool, count])
        printf "\"/>\n<path d=\"M75 %dh24\" %s/>\n", 20 + 20 * number, stroke
        label(106, 24 + 20 * number, "start", tool " (" solved[tool] + 0 ")")
    }
    print "</svg>"
}
