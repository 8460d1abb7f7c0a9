-- A chart of time against size, both on logarithmic scales, as SVG.
local WIDTH, HEIGHT, LEFT, TOP, RIGHT, BOTTOM = 760, 420, 70, 40, 250, 50
local COLORS = { "#0b62a4", "#c9541a", "#2e7d32", "#7b3fa0" }
local DECADES = { [-6] = "1 µs", [-3] = "1 ms", [0] = "1 s" }

local function escape(text)
  return (text:gsub("[<>&]", { ["<"] = "&lt;", [">"] = "&gt;", ["&"] = "&amp;" }))
end

local function decade_name(decade)
  local unit = math.min(math.max(decade // 3 * 3, -6), 0)
  return (DECADES[unit]:gsub("1", ("%g"):format(10 ^ (decade - unit))))
end

---@param title string
---@param powers integer[] of two, the sizes
---@param lines { name: string, color: integer, dashed: boolean, seconds: number[] }[]
---@return string
return function(title, powers, lines)
  local low, high = math.huge, -math.huge
  for _, line in ipairs(lines) do
    low = math.min(low, math.floor(math.log(math.min(table.unpack(line.seconds)), 10)))
    high = math.max(high, math.ceil(math.log(math.max(table.unpack(line.seconds)), 10)))
  end
  local right, bottom = WIDTH - RIGHT, HEIGHT - BOTTOM
  local function x(i) return LEFT + (right - LEFT) * (i - 1) / (#powers - 1) end
  local function y(decade) return bottom - (bottom - TOP) * (decade - low) / (high - low) end

  local parts = {}
  local function add(format, ...) parts[#parts + 1] = format:format(...) end
  local function label(at_x, at_y, anchor, text)
    add('<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>', at_x, at_y, anchor, text)
  end
  add('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d"', WIDTH, HEIGHT)
  add ' font-family="sans-serif" font-size="13"><rect width="100%%" height="100%%" fill="white"/>'
  label(LEFT, 22, "start", escape(title))
  label((LEFT + right) / 2, HEIGHT - 10, "middle", "elements")
  for decade = low, high do
    add('<path d="M%d %.1fH%d" stroke="#ddd"/>', LEFT, y(decade), right)
    label(LEFT - 8, y(decade) + 4, "end", decade_name(decade))
  end
  for i, power in ipairs(powers) do
    label(x(i), bottom + 22, "middle", ('2<tspan dy="-5" font-size="10">%d</tspan>'):format(power))
  end
  for place, line in ipairs(lines) do
    local points, key_y = {}, TOP + 22 * place
    for i, seconds in ipairs(line.seconds) do
      points[i] = ("%.1f %.1f"):format(x(i), y(math.log(seconds, 10)))
    end
    add('<path d="M%s M%d %dh24"', table.concat(points, " L"), right + 12, key_y - 4)
    add(' fill="none" stroke-width="2" stroke="%s"', COLORS[line.color])
    add(' stroke-dasharray="%s"/>', line.dashed and "5 4" or "none")
    label(right + 42, key_y, "start", escape(line.name))
  end
  add "</svg>\n"
  return table.concat(parts, "\n")
end
