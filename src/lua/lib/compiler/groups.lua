-- The functions of clcore.device for memory and for work-groups.
local use = ...

local errors, ir, merge, operators = use "errors", use "ir", use "merge", use "operators"
local tables, views = use "tables", use "views"
local format = string.format

local MOST_ELEMENTS = 1 << 24

---@type table<string, clcore.Builtin>
local own = {}

---@param c clcore.Compilation
---@param name string
local function need_kernel(c, name)
  if not c.is_kernel then
    errors.refuse(c, format("only a kernel's function may call '%s'", name))
  end
  c.uses_groups = true
end

---@param c clcore.Compilation
---@param space "local"|"private"
---@param element clcore.Value
---@param shape clcore.Value
---@return clcore.Value
local function allocate(c, space, element, shape)
  local name, lengths, count = errors.constant(c, element, "the type"), {}, 1
  local scalar, lanes = string.match(name, "^(%a+)(%d*)$")
  if views.SCALARS[name] then
    scalar, lanes = name, ""
  end
  if
    not views.SCALARS[scalar] or not string.find(" 2 3 4 8 16  ", " " .. lanes .. " ", 1, true)
  then
    errors.refuse(c, format("there is no type '%s'", name))
  end
  local is_list = shape.type == "table"
  for axis = 1, is_list and errors.constant(c, tables.length(c, shape), "the shape") or 1 do
    local length =
      errors.constant(c, is_list and tables.field(c, shape, axis) or shape, "the shape")
    lengths[axis] = math.type(length) and math.tointeger(length)
    if (lengths[axis] or 0) < 1 or lengths[axis] > MOST_ELEMENTS // count then
      errors.refuse(
        c,
        format("a shape must have whole lengths from 1, and at most %d elements", MOST_ELEMENTS)
      )
    end
    count = count * lengths[axis]
  end
  local padded = lanes == "3" and 4 or math.tointeger(tonumber(lanes)) or 1
  local view = views.new(
    c,
    { space = space, count = count * padded, name = space == "local" and "shared" or "scratch" },
    name,
    lengths
  )
  if space == "private" then
    ir.add(c, { op = "clear", memory = view.layout.memory, has_effect = true })
  end
  return view
end

own["device.shared"] = {
  function(c, element, shape)
    need_kernel(c, "shared")
    return allocate(c, "local", element, shape)
  end,
  takes = { "string", "any" },
}

own["device.array"] = {
  function(c, element, shape) return allocate(c, "private", element, shape) end,
  takes = { "string", "any" },
}

own["device.barrier"] = {
  function(c)
    need_kernel(c, "barrier")
    ir.add(
      c,
      errors.with_site(
        c,
        { op = "barrier", has_effect = true },
        { "only a part of the work-group has reached this barrier" }
      )
    )
  end,
}

for _, name in ipairs { "local_id", "group_id", "group_size" } do
  own["device." .. name] = {
    function(c, which)
      need_kernel(c, name)
      local all = {}
      for axis = 1, c.dimensions do
        all[axis] =
          ir.input(c, name .. axis, { type = "int", role = name, axis = axis, name = name })
      end
      if not which or which.type == "nil" then return table.unpack(all) end
      return all[errors.constant(c, which, "the dimension")]
        or errors.fail(c, { "the range has no dimension ", which })
    end,
    takes = { "number?" },
  }
end

for _, op in ipairs { "add", "min", "max" } do
  own[format("device.%s_at", op)] = {
    function(c, array, index, value)
      return operators.with_part(c, array, index, function(part)
        local scalar = part and part.layout.scalar
        if not scalar then errors.fail(c, { op, "_at needs an index for each axis" }) end
        ---@cast part -nil
        if part.layout.memory.space ~= "private" then
          if views.SCALARS[scalar].size < 4 then
            errors.refuse(c, format("%s_at needs elements of 32 or 64 bits, not %s", op, scalar))
          end
          return views.write(c, part, "atomic_" .. op, value)
        end
        local old = views.read(c, part)
        local new = op == "add" and operators.arithmetic(c, op, old, value)
          or merge.either(
            c,
            operators.compare(c, "lt", op == "min" and value or old, op == "min" and old or value),
            function(is_better) return is_better and value or old end
          )
        return views.write(c, part, "store", new) and old
      end)
    end,
    takes = { "array", "any", "number" },
  }
end

---@param all table<string, clcore.Builtin|function>
return function(all)
  for name, builtin in next, own do
    all[name] = builtin
  end
end
