# Turns each "## code" section of docs/diagnostics.md into a C initializer: {code, rule, help, mend, explanation}.
# The middle three are the paragraphs that start with "Rule: ", "Help: " and "Mend: ".

function quoted(text,    i, c, out) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        out = out (c == "\n" ? "\\n" : c == "\\" || c == "\"" || c == "?" ? "\\" c : c)
    }
    return "\"" out "\""
}

# As the end of a message: no capital letter, full stop or code marks.
function remark(label,    text) {
    if (!(label in paragraphs))
        return "NULL"
    text = paragraphs[label]
    gsub(/`/, "", text)
    sub(/\.$/, "", text)
    return quoted(text ~ /^(Vulkan|Logical|[A-Z][a-z]*[A-Z])/ ? text : tolower(substr(text, 1, 1)) substr(text, 2))
}

function finish() {
    sub(/\n+$/, "\n", explanation)
    if (code != "")
        print "{" quoted(code) ", " remark("Rule") ", " remark("Help") ", " remark("Mend") ", " quoted(explanation) "},"
    code = label = ""
    split("", paragraphs)
}

/^## / {
    finish()
    if ($2 ~ /^[a-z-]+$/ && NF == 2)
        code = $2
    explanation = code "\n"
    next
}

/^```/ {
    in_example = !in_example
    next
}

{ explanation = explanation (in_example && $0 != "" ? "    " : "") $0 "\n" }

/^$/ { label = "" }

label != "" { paragraphs[label] = paragraphs[label] " " $0 }

/^(Rule|Help|Mend): / {
    label = substr($0, 1, 4)
    paragraphs[label] = substr($0, 7)
}

END { finish() }
