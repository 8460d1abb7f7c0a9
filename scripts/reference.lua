-- Prints docs/reference.md, from the editor annotations:
--   lua5.4 scripts/reference.lua src/lua/{meta/*,lib/{array,nn,science}/*,clcore/plot}.lua \
--     > docs/reference.md
-- It also reads those that the build writes (cmake/annotations.cmake), so build first.

---@class (private) ReferenceClass
---@field name string
---@field text string
---@field parent string?
---@field fields string[]
---@field functions string[]

---The classes that scripts hold, in the order of the page, with the name of such a value.
local OBJECTS = {
  { "clcore", "cl" },
  { "clcore.Handle", "handle" },
  { "clcore.Platform", "platform" },
  { "clcore.Device", "device" },
  { "clcore.Context", "ctx" },
  { "clcore.Queue", "q" },
  { "clcore.Event", "event" },
  { "clcore.Task", "task" },
  { "clcore.Buffer", "buf" },
  { "clcore.Host", "host" },
  { "clcore.Image", "image" },
  { "clcore.Sampler", "sampler" },
  { "clcore.Pipe", "pipe" },
  { "clcore.Struct", "struct" },
  { "clcore.Program", "program" },
  { "clcore.Kernel", "kernel" },
  { "clcore.array", "A" },
  { "clcore.Array", "a" },
  { "clcore.ArrayFunctions", "A" },
  { "clcore.fft", "fft" },
  { "clcore.linalg", "linalg" },
  { "clcore.nn", "nn" },
  { "clcore.Optimiser", "optimiser" },
  { "clcore.sparse", "sparse" },
  { "clcore.SparseMatrix", "m" },
  { "clcore.special", "special" },
  { "clcore.signal", "signal" },
  { "clcore.ndimage", "ndimage" },
  { "clcore.optimize", "optimize" },
  { "clcore.integrate", "integrate" },
  { "clcore.device", "device" },
  { "clcore.plot", "plot" },
  { "clcore.luv", "adapter" },
}

local variables = {}
for _, object in ipairs(OBJECTS) do
  variables[object[1]] = object[2]
end

---@type table<string, ReferenceClass>
local classes = {}
local aliases = {}

---Splits a LuaCATS type from the description after it. A type has spaces only inside brackets, or
---after a comma or a colon.
---@param text string
---@return string type, string description
local function split_type(text)
  local depth = 0
  for at, character in text:gmatch "()(.)" do
    depth = depth + (character:find "[(<{[]" and 1 or character:find "[)>}%]]" and -1 or 0)
    if character == " " and depth == 0 and not text:sub(at - 1, at - 1):find "[,:]" then
      return text:sub(1, at - 1), text:sub(at + 1)
    end
  end
  return text, ""
end

---@param type string
---@return string
local function code(type) return "`" .. type:gsub("clcore%.", "") .. "`" end

---@param cells string[]
---@return string
local function row(cells)
  for i, cell in ipairs(cells) do
    cells[i] = cell:gsub("|", "\\|")
  end
  return "| " .. table.concat(cells, " | ") .. " |"
end

---What the comment lines since the last declaration say.
---@return { text: string[], params: string[], returns: string[] }
local function new_comment() return { text = {}, params = {}, returns = {} } end

---@param path string
local function read(path)
  local locals, class, comment = {}, nil, new_comment()
  local file <close> = assert(io.open(path))
  -- An alias may go on over lines that begin with a bar.
  for line in
    file:read("a"):gsub("(@alias %S+)\n%-%-%-|", "%1"):gsub("\n%-%-%-| ", "|"):gmatch "[^\n]*"
  do
    local tag, rest = line:match "^%-%-%-@(%w+) ?(.*)"
    local text = table.concat(comment.text, " ")
    if tag == "class" and rest:find "^%(private%)" then
      class = nil
    elseif tag == "class" then
      local name, parent = rest:gsub("^%(%w+%) ", ""):match "^([%w.]+):? ?(.*)"
      class = classes[name] or { name = name, text = "", fields = {}, functions = {} }
      classes[name] = class
      class.text = text ~= "" and text or class.text
      class.parent = parent ~= "" and parent or class.parent
    elseif tag == "field" and class and not rest:find "^%[" then
      local name, after = rest:match "^(%S+) (.*)"
      local type, description = split_type(after)
      table.insert(class.fields, row { code(name), code(type), description })
    elseif tag == "alias" then
      local name, type = rest:match "^(%S+) (.*)"
      aliases[#aliases + 1] = row { code(name), code(type), text }
    elseif tag == "param" then
      local name, after = rest:match "^(%S+) (.*)"
      table.insert(comment.params, name .. ": " .. split_type(after))
    elseif tag == "return" then
      table.insert(comment.returns, (split_type(rest)))
    elseif not tag and line:find "^%-%-%-" then
      table.insert(comment.text, line:sub(4))
    elseif not tag then
      local owner, joint, name = line:match "^function (%w+)([.:])([%w_]+)"
      if owner and locals[owner] then
        local call = ("%s%s%s(%s)"):format(
          variables[locals[owner].name],
          joint,
          name,
          table.concat(comment.params, ", ")
        )
        local gives = #comment.returns > 0 and code(table.concat(comment.returns, ", ")) or ""
        table.insert(locals[owner].functions, row { code(call), gives, text })
      end
      -- A class is that of the table which is declared right under it.
      locals[line:match "^local (%w+)" or ""], class = class, nil
      comment = new_comment()
    end
  end
end

---@param heading string
---@param rows string[]
local function print_table(heading, rows)
  if #rows > 0 then print(heading .. "\n|---|---|---|\n" .. table.concat(rows, "\n") .. "\n") end
end

---@param class ReferenceClass
---@param level string
local function print_class(class, level)
  print(
    ("%s %s\n"):format(
      level,
      variables[class.name] and class.name or class.name:gsub("^clcore%.", "")
    )
  )
  local inherited = class.parent and (" It also has all of %s."):format(code(class.parent)) or ""
  if class.text .. inherited ~= "" then print((class.text .. inherited):gsub("^ ", "") .. "\n") end
  print_table("| Call | Gives | |", class.functions)
  print_table("| Field | Type | |", class.fields)
end

---What is written in C comes first, by the names of the files, and the library last.
---@param path string
---@return string
local function sort_key(path) return path:match "/meta/([^/]*)$" or "~" .. path end

for _, name in ipairs { "elementwise", "queries" } do
  table.insert(arg, ("%s/meta/%s.lua"):format(os.getenv "CLCORE_BUILD" or "build", name))
end
table.sort(arg, function(a, b) return sort_key(a) < sort_key(b) end)
for _, path in ipairs(arg) do
  read(path)
end

print "# API reference\n"
print [[
Made by `scripts/reference.lua` from the annotations in `src/lua/meta`. A `?` marks what may be
absent. A field that is described by a `CL_` name is that query of OpenCL's, with its units.
]]
for _, object in ipairs(OBJECTS) do
  if classes[object[1]] then print_class(classes[object[1]], "##") end
end

print "## Options and other tables\n"
local others = {}
for name in pairs(classes) do
  others[#others + 1] = not variables[name] and name or nil
end
table.sort(others)
for _, name in ipairs(others) do
  print_class(classes[name], "###")
end

print "## Other types\n"
table.sort(aliases)
print_table("| Name | Is | |", aliases)
