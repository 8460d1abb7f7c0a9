-- busted's command, for whichever interpreter runs this file.

-- Lua 5.5 makes a loop's first variable constant, and busted 2.1 and Penlight 1.13 assign to some.
-- A module of theirs that does not compile is given a local copy of each.
local function search_with_loops_mended(name)
  local path = package.searchpath(name, package.path)
  if not (name:find "^pl%." or name:find "^busted%.") or not path or loadfile(path) then return end
  local file <close> = assert(io.open(path))
  local source =
    file:read("a"):gsub("for ([%w_]+)([^\n]- in [^\n]- do)\n", "for %1%2 local %1 = %1\n")
  return assert(load(source, "@" .. path)), path
end

if _VERSION ~= "Lua 5.4" then table.insert(package.searchers, 2, search_with_loops_mended) end

require "busted.runner" { standalone = false }
