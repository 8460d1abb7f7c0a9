-- What the specs share for files, kernel sources and binaries.
local host = require "spec.support.host"
local luassert = require "luassert"
local support = require "spec.support"

local sources = {}

sources.add = [[
kernel void add(float a, global float *x) { x[get_global_id(0)] += a; }
]]

function sources.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

function sources.write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
  return path
end

local Folder = {}
Folder.__index = Folder

-- A folder that is removed when its variable goes out of scope.
function sources.folder()
  return setmetatable({ path = support.shell("mktemp -d"):match "[^\n]+" }, Folder)
end

function Folder:__close() host.execute("rm -rf " .. support.quote(self.path)) end

function Folder:write(name, text)
  local path = self.path .. "/" .. name
  host.execute("mkdir -p " .. support.quote(path:match "^(.*)/"))
  if not (host.is_wine and path:find "[\128-\255]") then return sources.write(path, text) end
  -- Windows's Lua takes a name to be in the ANSI code page.
  local plain = sources.write(self.path .. "/on its way", text)
  assert(host.execute(("mv %s %s"):format(support.quote(plain), support.quote(path))))
  return path
end

function Folder:python(code)
  local command = "cd %s && %s -c %s"
  local output, status =
    support.shell(command:format(support.quote(self.path), support.python(), support.quote(code)))
  assert(status == 0, output)
end

-- support.raises, for an error that contains each of several texts.
function sources.raises(fn, first, ...)
  local message = support.raises(first, fn)
  for _, text in ipairs { ... } do
    luassert.matches(text, message, 1, true)
  end
  return message
end

-- Runs a kernel whose one parameter is a buffer of `type`, and returns the element that it wrote.
function sources.result(ctx, kernel, type)
  local out = ctx:buffer(type or "int", 1)
  kernel(1, out)
  return out:read()[1]
end

local crc_table = {}
for byte = 0, 255 do
  local crc = byte
  for _ = 1, 8 do
    crc = crc >> 1 ~ (crc & 1) * 0xEDB88320
  end
  crc_table[byte] = crc
end

function sources.crc32(bytes)
  local crc = 0xFFFFFFFF
  for i = 1, #bytes do
    crc = crc >> 8 ~ crc_table[(crc ~ bytes:byte(i)) & 0xFF]
  end
  return crc ~ 0xFFFFFFFF
end

-- A program.binary with this after its header.
function sources.seal(body)
  return string.pack("<c8 I4 I4 I8", "\x89clcore\n", 1, sources.crc32(body), #body) .. body
end

-- SPIR-V for `kernel void set(global uint *out, uint value) { *out = value; }`.
function sources.spirv()
  local words = { 0x07230203, 0x10000, 0, 10, 0 }
  local void, uint, pointer, signature, set, out, value, label = 1, 2, 3, 4, 5, 6, 7, 8
  for _, instruction in ipairs {
    { 17, 4 }, -- Capability Addresses
    { 17, 6 }, -- Capability Kernel
    { 14, 2, 2 }, -- MemoryModel Physical64 OpenCL
    { 15, 6, set, (string.unpack("<I4", "set\0")) }, -- EntryPoint Kernel
    { 3, 3, 102000 }, -- Source OpenCL_C 1.2
    { 19, void }, -- TypeVoid
    { 21, uint, 32, 0 }, -- TypeInt
    { 32, pointer, 5, uint }, -- TypePointer CrossWorkgroup
    { 33, signature, void, pointer, uint }, -- TypeFunction
    { 54, void, set, 0, signature }, -- Function
    { 55, pointer, out }, -- FunctionParameter
    { 55, uint, value },
    { 248, label }, -- Label
    { 62, out, value }, -- Store
    { 253 }, -- Return
    { 56 }, -- FunctionEnd
  } do
    words[#words + 1] = #instruction << 16 | instruction[1]
    table.move(instruction, 2, #instruction, #words + 1, words)
  end
  return string.pack(("I4"):rep(#words), table.unpack(words))
end

return sources
