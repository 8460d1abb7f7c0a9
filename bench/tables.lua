-- Loading and saving .csv files beside NumPy, and how loading grows with the file. It needs about
-- 1 GB of temporary files and 3 GB of memory. PYTHON names an interpreter that has NumPy.
local cl = require "clcore"
local harness = require "bench.harness"
local quote = harness.quote

local SIZE, COLUMNS, ROUNDS = 100e6, 10, 3

local report = harness.report("Tables", cl.default().device)

local folder, _ <close> = harness.temporary_folder()
local path = folder .. "/table.csv"

---Fills the file with about `size` bytes, and returns the number of its rows.
local function write(size, cell)
  math.randomseed(1)
  local lines = {}
  for row = 1, 5000 do
    local cells = {}
    for column = 1, COLUMNS do
      cells[column] = cell()
    end
    lines[row] = table.concat(cells, ",") .. "\n"
  end
  local block, file <close> = table.concat(lines), assert(io.open(path, "wb"))
  local blocks = math.ceil(size / #block)
  for _ = 1, blocks do
    assert(file:write(block))
  end
  return blocks * #lines
end

-- Each run is a process of its own, which times itself and prints the seconds first.
local function run(command)
  local numbers = {}
  for word in harness.output_of(command):gmatch "%S+" do
    numbers[#numbers + 1] = tonumber(word)
  end
  return assert(numbers[1] and numbers, "this failed: " .. command)
end

local function lua(code, file)
  local source = [[
    local A, cl, path = require "clcore.array", require "clcore", %q
    local function peak() return io.open("/proc/self/status"):read("a"):match "VmHWM:%%s*(%%d+)" end
    A.array({ 1 }):totable()
    %s]]
  return ("%s -e %s"):format(quote(arg[-1]), quote(source:format(file or path, code)))
end

local function python(code)
  local source = ("import numpy as np, sys\nfrom time import perf_counter as clock\n%s"):format(
    code
  )
  local interpreter = os.getenv "PYTHON" or "/usr/bin/python3"
  return ("%s -c %s %s"):format(quote(interpreter), quote(source), quote(path))
end

local LOAD = [[
  local before, start = peak(), cl.clock()
  local a = A.load(path)
  A.finish()
  print(cl.clock() - start, peak() - before, #a, ("%.17g"):format(a:max()))]]

local save = lua [[
  local a = A.load(path)
  A.finish()
  local start = cl.clock()
  a:save(path .. ".csv")
  print(cl.clock() - start)]]

local function loadtxt(type)
  return python(([[
start = clock()
a = np.loadtxt(sys.argv[1], "%s", delimiter=",")
print(clock() - start, 0, len(a), a.max())]]):format(type))
end

local savetxt = python [[
a = np.loadtxt(sys.argv[1], delimiter=",")
start = clock()
np.savetxt(sys.argv[1] + ".csv", a, delimiter=",")
print(clock() - start)]]

---Runs the commands in turn, and gives for each what it printed, with the median of its seconds.
local function medians(...)
  local results, seconds = {}, {}
  for round = 1, ROUNDS do
    for i, command in ipairs { ... } do
      results[i], seconds[i] = run(command), seconds[i] or {}
      seconds[i][round] = results[i][1]
      results[i][1] = harness.median(seconds[i])
    end
  end
  return table.unpack(results)
end

local function real(form)
  return function() return form:format((math.random() - 0.5) * 2000) end
end

for _, kind in ipairs {
  { "whole numbers", "i8", function() return math.random(-99999, 99999) end },
  { "single digits", "i8", function() return math.random(0, 9) end },
  { "4 decimals", "f8", real "%.4f" },
  { "17 digits", "f8", real "%.17g" },
  { "numpy.savetxt's %.18e", "f8", real "%.18e" },
} do
  local rows = write(SIZE, kind[3])
  local ours, numpy = medians(lua(LOAD), loadtxt(kind[2]))
  assert(ours[3] == rows and math.abs(ours[4] / numpy[4] - 1) < 1e-6, "the tables differ")
  report:ratio("Load 100 MB, " .. kind[1], ours[1], numpy[1], { at_most = 1 })
end

write(SIZE / 4, real "%.17g")
local saved, numpy = medians(save, savetxt)
report:ratio("Save 25 MB, 17 digits", saved[1], numpy[1])

local function by_names(count)
  local names = {}
  for i = 1, count do
    names[i] = "c" .. i
  end
  local wide = ("%s/%d.csv"):format(folder, count)
  local file <close> = assert(io.open(wide, "wb"))
  assert(file:write(table.concat(names, ","), "\n", ("1"):rep(count, ","), "\n"))
  return lua(
    [[
    local _, names = A.load(path)
    local start = cl.clock()
    A.load(path, { columns = names })
    print(cl.clock() - start)]],
    wide
  )
end

local few, many = medians(by_names(3000), by_names(30000))
report:ratio(
  "Pick 30,000 columns by name, beside 10 times 3,000",
  many[1],
  10 * few[1],
  { at_most = 1.5 }
)

local large_path = folder .. "/large.csv"
write(10 * SIZE, real "%.17g")
assert(os.rename(path, large_path))
write(SIZE, real "%.17g")
os.execute("sync " .. quote(large_path)) -- so that no timing shares the machine with its writing
local small, large = medians(lua(LOAD), lua(LOAD, large_path))
report:ratio("Load 1 GB, beside 10 loads of 100 MB", large[1], 10 * small[1], { at_most = 1.25 })
report:figure(
  "Its peak memory, beside 10 times theirs",
  large[2] / small[2] / 10,
  "x",
  { at_most = 1.25 }
)
report:figure("Its peak memory, beside the file", large[2] * 1024 / (10 * SIZE), "x")
