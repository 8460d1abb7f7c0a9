-- Collects what the files of spec/gradients/cases list: for each public function of arrays,
-- expressions to differentiate, or why there are none. In an expression, $ is the function. x, y
-- and z are 2 by 3, v and w have 3 elements, m is 3 by 3, and c and d are complex like x.
local cases, reasons = {}, {}

local function each(names, ...)
  for name in names:gmatch "%S+" do
    cases[name] = cases[name] or {}
    for _, text in ipairs { ... } do
      table.insert(cases[name], (text:gsub("%$", "A." .. name)))
    end
  end
end

local function exempt(reason, names)
  for name in names:gmatch "%S+" do
    reasons[name] = reason
  end
end

return { cases = cases, reasons = reasons, each = each, exempt = exempt }
