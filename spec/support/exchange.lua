-- usage: exchange.lua FOLDER load|save...
--
-- Saves arrays of every type, or checks those that were saved. scripts/check-ports runs it on two
-- systems in turn. Line ends and Ctrl-Z are among the bytes, which a text mode would spoil.
local A = require "clcore.array"

local values = { { 10, 13, 10 }, { 26, 0, 127 } }
local types = "bool char uchar short ushort int uint long ulong half float double cfloat cdouble"

for _, action in ipairs { table.unpack(arg, 2) } do
  for type in types:gmatch "%a+" do
    local array, path = A.array(values):astype(type), ("%s/größe %s.npy"):format(arg[1], type)
    if action == "save" then
      array:save(path)
    else
      local loaded = A.load(path)
      assert(loaded.type == type and tostring(loaded) == tostring(array), type)
      require("clcore.private").remove(path)
    end
  end
end
