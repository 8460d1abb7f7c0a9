-- The other libraries, which run in one Python process beside this one (peers.py).
local quote = require("bench.harness").quote

local peers = {}

peers.titles = {
  plain = "plain C",
  torch = "PyTorch",
  compiled = "torch.compile",
  cupy = "CuPy",
  numpy = "NumPy",
  pyopencl = "PyOpenCL",
}

local requests, answers

---Sends a request of peers.py, and returns the words of its answer.
---@return string[]
function peers.ask(...)
  assert(requests:write(table.concat({ ... }, "\t"), "\n")):flush()
  local line =
    assert(answers:read(), "the array suite needs Python 3 with NumPy and SciPy; set PYTHON")
  local words = {}
  for word in line:gmatch "[^\t]+" do
    words[#words + 1] = word
  end
  if table.remove(words, 1) ~= "ok" then error(("%s: %s"):format(select(2, ...), words[1])) end
  return words
end

---Starts the process, and returns the version of each library that it has.
---@param device clcore.Device
---@return table<string, string>
function peers.open(device)
  local pipe = os.tmpname()
  assert(os.remove(pipe))
  assert(os.execute("mkfifo " .. quote(pipe)))
  local command = ("%s bench/arrays/peers.py %s %s < %s"):format(
    quote(os.getenv "PYTHON" or "python3"),
    quote(device.name),
    device.type,
    quote(pipe)
  )
  answers = assert(io.popen(command))
  requests = assert(io.open(pipe, "w"))
  local versions = {}
  for _, word in ipairs(peers.ask "peers") do
    local name, version = word:match "(.-)=(.*)"
    versions[name] = version
  end
  os.remove(pipe)
  return versions
end

function peers.close()
  requests:close()
  answers:close()
end

return peers
