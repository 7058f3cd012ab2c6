# Folds the text of `perf script` as stackcollapse-perf.pl does: no offsets or arguments, a module's name for an
# unknown function, and each sample weighed by its period.
/^\t/ {
    name = $2
    for (i = 3; i < NF; i++)
        name = name " " $i
    sub(/\+0x[0-9a-f]+$/, "", name)
    if (name == "[unknown]" && $NF != "([unknown])") {
        name = $NF
        gsub(/^\((.*\/)?|\)$/, "", name)
        name = "[" name "]"
    }
    gsub(/;/, ":", name)
    sub(/\(.*/, "", name)
    stack = ";" name stack
    next
}
NF == 0 {
    weights[thread stack] += period
    stack = ""
    next
}
{
    thread = $1
    period = $(NF - 1)
}
END {
    for (stack in weights)
        printf "%s %.0f\n", stack, weights[stack]
}
