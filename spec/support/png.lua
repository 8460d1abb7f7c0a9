-- Writes PNG files byte by byte, so that the specs do not test libpng against itself.
local png = { GREY = 0, RGB = 2, PALETTE = 3, GREY_ALPHA = 4, RGBA = 6 }

local crc32 = require("spec.support.sources").crc32

-- A zlib stream of one stored block.
local function deflate(bytes)
  local a, b = 1, 0
  for i = 1, #bytes do
    a = (a + bytes:byte(i)) % 65521
    b = (b + a) % 65521
  end
  local header = "\x78\x01\x01" .. string.pack("<I2I2", #bytes, #bytes ~ 0xffff)
  return header .. bytes .. string.pack(">I2I2", b, a)
end

function png.chunk(name, data)
  return string.pack(">I4", #data) .. name .. data .. string.pack(">I4", crc32(name .. data))
end

local function pack_row(samples, depth)
  local bytes, bits, count = { "\0" }, 0, 0
  for _, sample in ipairs(samples) do
    bits, count = bits << depth | sample, count + depth
    while count >= 8 do
      count = count - 8
      bytes[#bytes + 1] = string.char(bits >> count & 255)
    end
  end
  if count > 0 then bytes[#bytes + 1] = string.char(bits << (8 - count) & 255) end
  return table.concat(bytes)
end

-- The first column and row of each pass, and their steps.
local WHOLE = { { 0, 0, 1, 1 } }
local ADAM7 = {
  { 0, 0, 8, 8 },
  { 4, 0, 8, 8 },
  { 0, 4, 4, 8 },
  { 2, 0, 4, 4 },
  { 0, 2, 2, 4 },
  { 1, 0, 2, 2 },
  { 0, 1, 1, 2 },
}

-- `file` has width, height, colour, pixel(x, y) -> samples, and may have depth, interlaced, and
-- chunks to put before the data. With no `pixel` the data is left empty.
function png.encode(file)
  local depth, rows = file.depth or 8, {}
  for _, pass in ipairs(not file.pixel and {} or file.interlaced and ADAM7 or WHOLE) do
    for y = pass[2], file.height - 1, pass[4] do
      local samples = {}
      for x = pass[1], file.width - 1, pass[3] do
        local pixel = { file.pixel(x, y) }
        table.move(pixel, 1, #pixel, #samples + 1, samples)
      end
      if #samples > 0 then rows[#rows + 1] = pack_row(samples, depth) end
    end
  end
  local header = string.pack(">I4I4BB", file.width, file.height, depth, file.colour)
  return table.concat {
    "\x89PNG\r\n\x1a\n",
    png.chunk("IHDR", header .. (file.interlaced and "\0\0\1" or "\0\0\0")),
    file.chunks or "",
    png.chunk("IDAT", deflate(table.concat(rows))),
    png.chunk("IEND", ""),
  }
end

-- The width, height, depth and colour type that a file declares.
function png.header(path)
  local file <close> = assert(io.open(path, "rb"))
  local width, height, depth, colour = string.unpack(">I4I4BB", file:read(26), 17)
  return { width, height, depth, colour }
end

return png
