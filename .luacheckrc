std = "lua54"
max_line_length = 100
codes = true

files["spec"] = { std = "+busted" }
files["*.rockspec"] = { std = "+rockspec" }
-- Annotations declare functions with no body, and some types do not fit a line.
files["src/lua/meta"] = { unused = false, unused_args = false, max_comment_line_length = false }
files["src/lua/meta"].ignore = { "241" }
