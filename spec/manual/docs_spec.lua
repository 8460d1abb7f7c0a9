-- Runs each Lua block of the manual in a folder of its own. What follows `-->` in a block must be a
-- line of its output.
local host = require "spec.support.host"
local sources = require "spec.support.sources"
local support = require "spec.support"

local read = sources.read

local function run(source)
  local folder <close> = sources.folder()
  folder:write("block.lua", source)
  return support.shell(("cd %s && %s block.lua"):format(support.quote(folder.path), support.lua))
end

for path in support.shell("ls README.md docs/*.md"):gmatch "[^\n]+" do
  local page = read(path)

  describe(path, function()
    for at, source in page:gmatch "()\n```lua\n(.-\n)```" do
      local line = select(2, page:sub(1, at):gsub("\n", "")) + 1
      local tag = source:match 'require "(luv)"' or source:match 'require "(cqueues)"'
      it(("has a block at line %d that runs%s"):format(line, tag and " #" .. tag or ""), function()
        if host.lacks.linking and source:find ":link" then return pending(host.lacks.linking) end
        local output, status = run(source)
        assert.equal(0, status, output)
        local lines, from = "\n" .. output, 1
        for expected in source:gmatch "%-%-> ?([^\n]*)" do
          from = select(2, lines:find("\n" .. expected .. "\n", from, true))
          assert(from, ("expected the line %q in:\n%s"):format(expected, output))
        end
      end)
    end

    it("links only to files and headings that exist", function()
      local folder = path:match ".*/" or ""
      for target, heading in
        page:gsub("```.-```", ""):gsub("`.-`", ""):gmatch "%]%(([^)#:]*)#?([^):]*)%)"
      do
        local linked = target == "" and path or folder .. target
        assert(os.rename(linked, linked))
        if heading ~= "" then
          local anchors = {}
          for title in ("\n" .. read(linked)):gmatch "\n#+ ([^\n]*)" do
            anchors[title:lower():gsub("[^%w%s_-]", ""):gsub("%s", "-")] = true
          end
          assert(anchors[heading], linked .. " has no heading " .. heading)
        end
      end
    end)
  end)
end
