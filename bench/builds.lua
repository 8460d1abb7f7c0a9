-- Building a large source with typedefs and structs, beside plain C; and how soon a process ends
-- after that. It needs the cache to be on.
local cl = require "clcore"
local harness = require "bench.harness"
local plain_c = require "plain_c"

local FUNCTIONS = 400
local ROUND = [[
  word round_@(State *state, word key) {
    for (int i = 0; i < 8; i++)
      state->words[i] = rotate(state->words[(i + @) % 8] ^ key, (word)@) + state->words[i] * @u;
    return state->words[@ % 8];
  }
]]

-- Each source is new to the driver's own cache too.
local serial = math.random(1 << 30)
local function new_source()
  serial = serial + 1
  local rounds, calls = {}, {}
  for i = 1, FUNCTIONS do
    rounds[i], calls[i] = ROUND:gsub("@", i), ("key = round_%d(&state, key);\n"):format(i)
  end
  return ([[
    typedef uint word;
    typedef struct { word words[8]; } State;
    %s
    kernel void mix_all(global State *states, word key) {
      State state = states[get_global_id(0)];
      key += %du;
      %s
      states[get_global_id(0)] = state;
    }]]):format(table.concat(rounds), serial, table.concat(calls))
end

if arg[1] == "child" then
  cl.context():program(new_source())
  io.write(cl.clock()):flush()
  return
end

local ctx = cl.context()
local report = harness.report("Large builds", ctx.device)

local header = os.tmpname()
assert(assert(io.open(header, "w")):write(new_source())):close()
local function from_header()
  return ctx:program("#include HEADER", { defines = { HEADER = ('"%s"'):format(header) } })
end

local latest = new_source()
from_header()
local ours, plain, cached = harness.medians({
  function()
    latest = new_source()
    assert(ctx:program(latest).types.State.size == 32)
  end,
  function() plain_c.open(ctx:pointer(), ctx.device:pointer(), new_source()) end,
  function() assert(from_header().cached, "the disk cache is off, or cannot be written") end,
}, {
  rounds = 5,
  before = function() ctx:program(latest) end, -- so that no timing shares the machine with a saving
})
os.remove(header)
report:ratio("A first build, over plain C", ours, plain, { at_most = 1.2 })
report:ratio("From the cache, with a header named by a macro", cached, plain)

local delays = {}
for i = 1, 3 do
  local child = assert(io.popen(("%s %s child"):format(arg[-1], arg[0])))
  local script_end = assert(tonumber(child:read "a"))
  assert(child:close())
  delays[i] = cl.clock() - script_end
end
report:figure(
  "From a script's end to its process's",
  harness.median(delays),
  " s",
  { at_most = 0.5 }
)
