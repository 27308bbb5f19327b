# Turns plain text, with `code` in backquotes, into a line of a man page.

# In a replacement, every awk keeps one backslash before a letter. They disagree about two.
function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    while (sub(/`/, "\\fB", text))
        sub(/`/, "\\fR", text)
    return (text ~ /^\./ ? "\\&" : "") text
}
