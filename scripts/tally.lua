-- busted's output handler for scripts/test. It prints failures, and writes a line for each step
-- to the file that -Xoutput names. Both happen at once, so that a later crash loses nothing.
local busted = require "busted"
local pretty = require "pl.pretty"

return function(options)
  local handler = require "busted.outputHandlers.base"()
  local path = table.concat(options.arguments, ",")

  local function record(line)
    local file <close> = assert(io.open(path, "ab"))
    file:write((line:gsub("\n", " ")), "\n")
  end

  local function on(channel, action)
    busted.subscribe(channel, function(...)
      action(...)
      return nil, true
    end)
  end

  local function report_failure(element, _, message, trace)
    record "failed"
    print("FAILED: " .. handler.getFullName(element))
    print(type(message) == "string" and message or pretty.write(message))
    if options.verbose and trace then print(trace.traceback) end
    io.stdout:flush()
  end

  local reason
  on({ "test", "start" }, function(element)
    reason = nil
    record("started " .. handler.getFullName(element))
  end)
  on({ "pending" }, function(_, _, message) reason = message and message:gsub("^%S+:%d+: ", "") end)
  on({ "test", "end" }, function(element, _, status)
    if status == "success" then record "passed" end
    if status == "pending" then record("skipped " .. (reason or element.name)) end
  end)
  on({ "failure" }, report_failure)
  on({ "error" }, report_failure)
  on({ "exit" }, function() record "finished" end)

  return handler
end
