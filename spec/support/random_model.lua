-- Random work on buffers, images and arrays whose contents are known: each has a model in Lua, and
-- whatever is read from the device must equal it. Nothing else has these handles.
local A = require "clcore.array"
local cl = require "clcore"
local values = require "spec.support.random_values"

local pick, chance, random = values.pick, values.chance, math.random

local LONGEST = 320

-- A store is the list of a storage's ints, with `last`: an event that follows its every command.
-- A view is a buffer with its store, offset and count.
local ctx, foreign, add, queues, views, arrays, reads, gate
local model = { compared = 0 }

local function same(what, got, expected)
  assert(#got == #expected, ("%s: %d elements, not %d"):format(what, #got, #expected))
  for i = 1, #expected do
    if got[i] ~= expected[i] then
      error(("%s: element %d is %s, not %s"):format(what, i, got[i], expected[i]), 2)
    end
  end
  model.compared = model.compared + 1
end

local function list_of(count, value)
  local list = {}
  for i = 1, count do
    list[i] = value or random(-999, 999)
  end
  return list
end

local function slice(view, offset, count)
  return table.move(view.store, view.offset + offset + 1, view.offset + offset + count, 1, {})
end

local function paste(view, offset, list)
  table.move(list, 1, #list, view.offset + offset + 1, view.store)
end

local function in_any_form(list)
  if chance(0.3) then return string.pack(("i4"):rep(#list), table.unpack(list)) end
  if chance(0.3) then return chance(0.2) and ctx:host("int", list) or cl.host("int", list) end
  return table.move(list, 1, #list, 1, {})
end

local function part(view)
  local offset = chance(0.5) and 0 or random(0, view.count)
  return offset, chance(0.5) and view.count - offset or random(0, view.count - offset)
end

-- Anything that waits must do this first.
local function open_gate()
  local closed = gate
  gate = nil
  if closed then closed:complete() end
end

-- A queue's command is ordered only by `after`, and is sometimes held back by a user event.
local function after(...)
  if not gate and chance(0.1) then gate = ctx:event() end
  local events = { chance(0.5) and gate or nil }
  for _, view in ipairs { ... } do
    events[#events + 1] = view.store.last
  end
  return events
end

local function keep(list, item)
  local place = random(math.min(#list + 1, 6))
  local old = list[place]
  list[place] = item
  if old and chance(0.5) then old.handle:release() end
end

local steps = {}

function steps.make()
  local count = pick { 0, 1, 12, 64, 256, LONGEST }
  local store = list_of(count, chance(0.3) and 0 or nil)
  local init = store[1] == 0 and store[count] == 0 and store[count // 2 + 1] == 0 and count
  local options = pick { {}, {}, { pinned = true }, { share = not init } }
  if init then store = list_of(count, 0) end
  init = init or options.share and cl.host("int", store) or in_any_form(store)
  keep(
    views,
    { handle = ctx:buffer("int", init, options), store = store, offset = 0, count = count }
  )
end

function steps.region(view)
  local alignment = view.handle.alignment
  local offset = random(0, view.count // alignment) * alignment
  local count = random(0, view.count - offset)
  local handle = view.handle:region(offset, count)
  keep(views, { handle = handle, store = view.store, offset = view.offset + offset, count = count })
end

function steps.read(view)
  local offset, count = part(view)
  open_gate()
  same("buf:read", view.handle:read { offset = offset, count = count }, slice(view, offset, count))
end

function steps.write(view)
  local offset, count = part(view)
  local list = list_of(count)
  open_gate()
  view.handle:write(in_any_form(list), { offset = offset })
  paste(view, offset, list)
end

function steps.queue_read(view, queue)
  local offset, count = part(view)
  local options =
    { offset = offset, count = count, after = after(view), as = pick { "table", "host" } }
  view.store.last = queue:read(view.handle, options)
  reads[#reads + 1] = { event = view.store.last, expected = slice(view, offset, count) }
end

function steps.queue_write(view, queue)
  local offset, count = part(view)
  local list = list_of(count)
  local data = in_any_form(list)
  view.store.last = queue:write(view.handle, data, { offset = offset, after = after(view) })
  if type(data) == "table" then data[1] = "changed" end
  if type(data) == "userdata" and chance(0.5) then data:release() end
  paste(view, offset, list)
end

function steps.queue_fill(view, queue)
  local offset, count = part(view)
  local value = random(999)
  view.store.last =
    queue:fill(view.handle, value, { offset = offset, count = count, after = after(view) })
  paste(view, offset, list_of(count, value))
end

-- OpenCL has no pattern of twelve bytes.
function steps.fill_structs(view, queue)
  local count = view.count // 3
  local triples <close> = view.handle:region(0, 3 * count):as(cl.struct("Triple", "int v[3];"))
  view.store.last = queue:fill(triples, { v = { 1, 2, 3 } }, { after = after(view) })
  for i = 0, count - 1 do
    paste(view, 3 * i, { 1, 2, 3 })
  end
end

function steps.copy(view, queue)
  local target = pick(views)
  local from, count = part(view)
  count = math.min(count, target.count)
  local to = random(0, target.count - count)
  local options = { src_offset = from, dst_offset = to, count = count, after = after(view, target) }
  view.store.last = queue:copy(view.handle, target.handle, options)
  target.store.last = view.store.last
  paste(target, to, slice(view, from, count))
end

local function plus(list, amount)
  local sums = {}
  for i = 1, #list do
    sums[i] = list[i] + amount
  end
  return sums
end

function steps.launch(view, queue)
  local amount = random(-9, 9)
  if chance(0.5) then
    view.store.last =
      queue:run(add, { LONGEST, after = after(view) }, view.handle, view.count, amount)
  else
    add(LONGEST, view.handle, view.count, amount)
    view.store.last = ctx:default_queue():marker()
  end
  paste(view, 0, plus(slice(view, 0, view.count), amount))
end

function steps.map(view)
  local offset, count = part(view)
  open_gate()
  local mapped <close> = view.handle:map { offset = offset, count = count }
  same("buf:map", mapped, slice(view, offset, count))
  local list = list_of(count)
  mapped:write(list)
  paste(view, offset, list)
end

-- Through an image and back, with one pixel painted on the way.
function steps.image(view, queue)
  if view.count < 64 then return end
  local image <close> = ctx:image { width = 4, height = 4, type = "signed_int32" }
  local x, y, pixel = random(0, 3), random(0, 3), list_of(4)
  local copied = queue:copy(view.handle, image, { after = after(view) })
  local filled = queue:fill(image, pixel, { origin = { x, y }, region = { 1, 1 }, after = copied })
  view.store.last = pick(queues):copy(image, view.handle, { after = filled })
  paste(view, 4 * (4 * y + x), pixel)
end

-- An array is a value: later changes to its buffer, or to the arrays that it came from, pass it by.
function steps.array(view)
  if view.count ~= LONGEST then return end
  open_gate()
  keep(arrays, { handle = A.array(view.handle), list = slice(view, 0, LONGEST) })
  view.store.last = ctx:default_queue():marker()
end

function steps.use_array()
  if not arrays[1] then return end
  local array, amount = pick(arrays), random(-9, 9)
  open_gate()
  local roll = random(4)
  if roll == 1 then
    keep(arrays, { handle = array.handle:eval() + amount, list = plus(array.list, amount) })
  elseif roll == 2 then
    add(LONGEST, array.handle, LONGEST, amount)
    array.list = plus(array.list, amount)
  elseif roll == 3 then
    keep(arrays, { handle = array.handle:eval():copy(), list = array.list })
  else
    same("a:totable", array.handle:totable(), array.list)
  end
end

-- A command behind a failed event fails, and changes nothing.
function steps.failure(view)
  local queue <close> = ctx:queue()
  local doomed = ctx:event()
  local fill = queue:fill(view.handle, 1, { after = { doomed, view.store.last } })
  doomed[pick { "fail", "release" }](doomed)
  open_gate()
  assert(not pcall(fill.wait, fill), "a command ran after a failed event")
end

-- A refused call changes nothing either.
local mistakes = {
  function(view) view.handle:write(list_of(view.count + 1)) end,
  function(view) view.handle:write { 1, 1.5 } end,
  function(view) view.handle:write { 1, 1 << 31 } end,
  function(view) view.handle:fill(1, { offset = 1, count = math.maxinteger }) end,
  function(view) view.handle:fill(1, { offest = 1 }) end,
  function(view) foreign:default_queue():fill(view.handle, 1) end,
  function(view, queue) queue:fill(view.handle, 1, { after = foreign:event() }) end,
  function(view, queue) queue:copy(foreign:buffer("int", view.count), view.handle) end,
  function(view, queue) queue:write(view.handle, cl.host("float", view.count)) end,
  function(view) add(LONGEST, view.handle, view.count) end,
  function(view) add(LONGEST, view.handle:as "float", view.count, 1) end,
  function(view)
    local alias = view.handle:as "int"
    alias:release()
    add(LONGEST, alias, view.count, 1)
  end,
}

function steps.mistake(view, queue)
  local number = random(#mistakes)
  open_gate()
  assert(not pcall(mistakes[number], view, queue), ("mistake %d was accepted"):format(number))
end

function steps.new_queue()
  local can_reorder = ctx.device.queue_on_host_properties or ctx.device.queue_properties
  local place = random(2, 3)
  local old = queues[place]
  queues[place] =
    ctx:queue { out_of_order = place == 3 and can_reorder.out_of_order_exec_mode_enable }
  if old and chance(0.5) then old:release() end
end

function steps.check_reads()
  open_gate()
  for _, read in ipairs(reads) do
    same("q:read", read.event:wait(), read.expected)
  end
  reads = {}
end

local names = {}
for name in pairs(steps) do
  names[#names + 1] = name
end
table.sort(names)

function model.open()
  ctx, foreign = cl.context(), cl.context()
  add = ctx:kernel [[
    kernel void add(global int *x, int count, int amount) {
      if (get_global_id(0) < count) x[get_global_id(0)] += amount;
    }]]
  queues, views, arrays, reads = { ctx:default_queue(), ctx:queue() }, {}, {}, {}
  steps.make()
end

function model.step(trace)
  local name = pick(names)
  trace("model " .. name)
  steps[name](pick(views), pick(queues))
end

-- Other code is about to wait, perhaps for every queue.
model.pause = open_gate

function model.close()
  steps.check_reads()
  for _, view in ipairs(views) do
    same("at the end", view.handle:read(), slice(view, 0, view.count))
  end
  ctx, foreign, add, queues, views, arrays = nil, nil, nil, nil, nil, nil
end

return model
