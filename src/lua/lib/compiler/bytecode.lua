-- Reading what string.dump gives, for Lua 5.4 and 5.5. The formats are those of their ldump.c.
local byte, sub, unpack = string.byte, string.sub, string.unpack

---A function as Lua has compiled it. Stripped code has no source, lines or names.
---@class (private) clcore.Prototype
---@field version integer 0x54 or 0x55
---@field source string? Its chunk's name.
---@field file string? That, as errors give it.
---@field line integer Where it is defined.
---@field parameters integer
---@field is_vararg boolean
---@field has_vararg_table boolean
---@field size integer In registers.
---@field words integer[] Its instructions.
---@field lines integer[] Of each of those.
---@field constants any[] From 0, as are the next two.
---@field upvalues { in_stack: boolean, index: integer, name: string? }[]
---@field children clcore.Prototype[]
---@field locals { name: string?, first: integer, last: integer }[] In scope between those words.
---@field code? clcore.Op[] This and the rest are added by decode.lua.
---@field hidden integer
---@field loops table<integer, clcore.CodeLoop>
---@field live table<integer, table<integer, boolean>>

---@class (private) clcore.Dump
---@field text string
---@field at integer
---@field is_new boolean Whether it is of Lua 5.5.
---@field strings string[]

local HEADER_BYTES = { [0x54] = 31, [0x55] = 40 }
local FALSE, TRUE, INTEGER, FLOAT = 1, 17, 3, 19
local ABSOLUTE_LINE = -0x80

---@param dump clcore.Dump
---@param format string
---@return any
local function read(dump, format)
  local value
  value, dump.at = unpack(format, dump.text, dump.at)
  return value
end

---Seven bits to a byte. The eighth marks the last byte in 5.4, and all the others in 5.5.
---@param dump clcore.Dump
---@return integer
local function read_size(dump)
  local size = 0
  repeat
    local digit = byte(dump.text, dump.at)
    size, dump.at = size << 7 | digit & 0x7f, dump.at + 1
  until (digit < 0x80) == dump.is_new
  return size
end

---@param dump clcore.Dump
---@return string?
local function read_string(dump)
  local size = read_size(dump)
  if size == 0 then return dump.is_new and dump.strings[read_size(dump)] or nil end
  local text = sub(dump.text, dump.at, dump.at + size - 2)
  dump.strings[#dump.strings + 1], dump.at = text, dump.at + size - (dump.is_new and 0 or 1)
  return text
end

---@param dump clcore.Dump
local function align(dump)
  if dump.is_new then dump.at = dump.at + (1 - dump.at) % 4 end
end

---@param dump clcore.Dump
---@return any
local function read_constant(dump)
  local tag = read(dump, "B")
  if tag == FALSE or tag == TRUE then return tag == TRUE end
  if tag == FLOAT then return read(dump, "n") end
  if tag ~= INTEGER then return tag ~= 0 and read_string(dump) or nil end
  if not dump.is_new then return read(dump, "j") end
  local coded = read_size(dump)
  return coded & 1 == 0 and coded >> 1 or ~(coded >> 1)
end

---@param dump clcore.Dump
---@param proto clcore.Prototype
local function read_debug(dump, proto)
  local lines = proto.lines
  for i = 1, read_size(dump) do
    lines[i] = read(dump, "b")
  end
  local absolute, count = {}, read_size(dump)
  if count > 0 then align(dump) end
  for _ = 1, count do
    local pc = dump.is_new and read(dump, "i") or read_size(dump)
    absolute[pc + 1] = dump.is_new and read(dump, "i") or read_size(dump)
  end
  for i = 1, #lines do
    lines[i] = lines[i] == ABSOLUTE_LINE and absolute[i] or (lines[i - 1] or proto.line) + lines[i]
  end
  for i = 1, read_size(dump) do
    proto.locals[i] =
      { name = read_string(dump), first = read_size(dump) + 1, last = read_size(dump) }
  end
  for i = 0, read_size(dump) - 1 do
    proto.upvalues[i].name = read_string(dump)
  end
end

---@param dump clcore.Dump
---@param source string? that of its parent
---@return clcore.Prototype
local function read_function(dump, source)
  local proto =
    { words = {}, lines = {}, constants = {}, upvalues = {}, children = {}, locals = {} }
  proto.version, proto.source = byte(dump.text, 5), not dump.is_new and read_string(dump) or source
  proto.line = read_size(dump)
  read_size(dump)
  proto.parameters = read(dump, "B")
  local flags = read(dump, "B")
  proto.is_vararg, proto.has_vararg_table, proto.size =
    flags & 3 ~= 0, flags & 2 ~= 0, read(dump, "B")
  local count = read_size(dump)
  align(dump)
  for i = 1, count do
    proto.words[i] = read(dump, "I4")
  end
  for i = 0, read_size(dump) - 1 do
    proto.constants[i] = read_constant(dump)
  end
  for i = 0, read_size(dump) - 1 do
    proto.upvalues[i] = { in_stack = read(dump, "B") == 1, index = read(dump, "Bx") }
  end
  for i = 0, read_size(dump) - 1 do
    proto.children[i] = read_function(dump, proto.source)
  end
  if dump.is_new then proto.source = read_string(dump) end
  read_debug(dump, proto)
  return proto
end

---@param text string
---@return clcore.Prototype
return function(text)
  local version = byte(text, 5)
  -- The header is followed by the number of the main function's upvalues.
  return read_function {
    text = text,
    at = HEADER_BYTES[version] + 2,
    is_new = version == 0x55,
    strings = {},
  }
end
