# Turns a tool's --help into its manual page, so that the two cannot differ.
function escape(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

NR == 1 {
    name = $2
    print ".TH " toupper(name) " 1 \"\" \"jd2ff " version "\" \"User Commands\""
    print ".SH NAME\n" name " \\- " summary "\n.SH SYNOPSIS\n.B " name
    print escape(substr($0, index($0, name) + length(name) + 1))
    next
}
/^Examples:$/ {
    print ".SH EXAMPLES"
    in_examples = 1
    next
}
in_examples && NF {
    split(substr($0, 3), parts, / +# /)
    print ".TP\n\\fB" escape(parts[1]) "\\fR\n" escape(parts[2])
    next
}
in_examples {
    print ".SH DESCRIPTION"
    in_examples = 0
}
/^$/ {
    wants_paragraph = has_text && !in_options
    next
}
/^[A-Z][a-z, ]*:$/ {
    if (!in_options++)
        print ".SH OPTIONS"
    print ".SS " substr($0, 1, length($0) - 1)
    next
}
/^Exit status: / {
    print ".SH EXIT STATUS\n" escape(substr($0, length("Exit status: ") + 1))
    next
}
in_options && match($0, /^ +(-., )?--[a-z-]+( [^ ]+|\[=[^ ]+)?/) {
    option = substr($0, 1, RLENGTH)
    $0 = substr($0, RLENGTH + 1)
    sub(/^ +/, "", option)
    print ".TP\n\\fB" escape(option) "\\fR"
}
NF {
    if (wants_paragraph && !in_options)
        print ".PP"
    wants_paragraph = 0
    has_text = 1
    sub(/^ +/, "")
    print escape($0)
}
END {
    print ".SH SEE ALSO"
    count = split(tools, others, " ")
    for (i = 1; i <= count; i++)
        if (others[i] != name)
            print ".BR " others[i] " (1),"
    print ".BR perf\\-record (1)\n.PP\nThe full manual is in share/doc/jd2ff."
}
