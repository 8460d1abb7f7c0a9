-- Runs gnuplot, and delivers what it draws. Internal to clcore.plot.
--
-- gnuplot never sees the name of the file, as it would take "|name" for a command and "~/name" for
-- another folder. No shell comes between either.
local cl = require "clcore"
local private = require "clcore.private"

local LONGEST_POLL_S = 0.02
local NOT_FOUND = 127
-- The best first.
local WINDOWS = { "wxt", "qt", "aqua", "windows", "x11" }
-- After these, x11 ends as if all were well, and qt waits a minute for its window.
local NO_WINDOW =
  { "unable to open display", "Could not start gnuplot_qt", "no Qt platform plugin" }

---Where a plot goes.
---@class (private) clcore.plot.Target
---@field kind "png"|"svg"|"window"|"text"
---@field terminal string gnuplot's name for it
---@field file? string

---@type clcore.plot.Target
local TEXT = { kind = "text", terminal = "dumb" }

local M = {}

local Scratch = {}

function Scratch:__close() private.remove(self.path) end

---A temporary file, which lasts as long as its `<close>` variable.
---@return { path: string }
local function scratch() return setmetatable({ path = private.temporary() }, Scratch) end

---Runs gnuplot, while the other tasks go on. It is stopped if the task is cancelled.
---@param script string
---@param is_lost? fun(errors: string): boolean whether to stop it, by what it has said
---@return integer status
---@return string output
---@return string errors
local function run_script(script, is_lost)
  local file <close> = scratch()
  local output <close> = scratch()
  local errors <close> = scratch()
  private.save(file.path, script)
  -- With -d, nobody's startup file changes the plot. GNUTERM keeps it from reaching for a display.
  local words = private.system == "Windows" and { "gnuplot", "-d", file.path }
    or { "/usr/bin/env", "GNUTERM=dumb", "gnuplot", "-d", file.path }
  local child <close> = private.start(words, output.path, errors.path)
  local pause = 0.001
  while not child:status() do
    local said = private.read(errors.path)
    if is_lost and is_lost(said) then return 1, "", said end
    cl.sleep(pause)
    pause = math.min(pause * 1.5, LONGEST_POLL_S)
  end
  return child:status(), private.read(output.path), private.read(errors.path)
end

---@param errors string
---@return boolean
local function has_no_window(errors)
  for _, text in ipairs(NO_WINDOW) do
    if errors:find(text, 1, true) then return true end
  end
  return false
end

---@param script string
---@return string output
local function gnuplot(script)
  local status, output, errors = run_script(script)
  if status == 0 then return output end
  -- The last line has the reason. Those before it repeat the command.
  local reason = errors:sub(-400):match("([^\n]-)%s*$"):gsub('^%s*".-" line %d+: ', "")
  if status == NOT_FOUND then
    local advice = "needs gnuplot on PATH"
    if private.system == "Linux" then
      advice = advice .. "; install Debian's gnuplot-nox, or gnuplot-qt for windows"
    end
    error(reason ~= "" and ("%s (%s)"):format(advice, reason) or advice, 0)
  end
  error(
    ("gnuplot failed with status %d%s"):format(status, reason ~= "" and ": " .. reason or ""),
    0
  )
end

---@type string?
local terminals

---@param name string
---@return boolean
local function has_terminal(name)
  terminals = terminals or gnuplot 'set print "-"\nprint " ".GPVAL_TERMINALS." "\n'
  return terminals:find(" " .. name .. " ", 1, true) ~= nil
end

---@param name string
---@return boolean
local function is_set(name) return (os.getenv(name) or "") ~= "" end

---@param file? string
---@return clcore.plot.Target
function M.target(file)
  if file then
    local kind = file:lower():match "%.(%a+)$"
    if kind ~= "png" and kind ~= "svg" then
      error(("file needs to end in .png or .svg, got %q"):format(file), 0)
    end
    for _, terminal in ipairs(kind == "png" and { "pngcairo", "png" } or { "svg" }) do
      if has_terminal(terminal) then return { kind = kind, terminal = terminal, file = file } end
    end
    error(("this gnuplot cannot write .%s files; Debian's gnuplot-nox can"):format(kind), 0)
  end
  for _, terminal in ipairs(WINDOWS) do
    local has_display = is_set "DISPLAY"
      or terminal ~= "x11" and (private.system ~= "Linux" or is_set "WAYLAND_DISPLAY")
    if has_display and has_terminal(terminal) then
      return { kind = "window", terminal = terminal }
    end
  end
  return TEXT
end

---@param figure clcore.plot.Figure
---@param write fun(figure: clcore.plot.Figure, ...): string gives the script for its target
function M.draw(figure, write, ...)
  if figure.target.kind == "window" then
    local status, _, errors = run_script(write(figure, ...), has_no_window)
    if status == 0 and not has_no_window(errors) then return end
    -- DISPLAY often outlives its server, as in a tmux that was started over ssh.
    figure.target = TEXT
  end
  local target, output = figure.target, gnuplot(write(figure, ...))
  if target.kind == "text" then
    io.stdout:write((output .. "\n"):gsub("[ \r]+\n", "\n"):match "^[\f\n]*(.-)\n*$", "\n")
    io.stdout:flush()
  else
    -- gnuplot does not notice a full disk.
    if not output:sub(-16):find(target.kind == "png" and "IEND" or "</svg>", 1, true) then
      error("gnuplot left the picture unfinished", 0)
    end
    if target.kind == "svg" then
      -- A viewer would blur the elements of a small matrix into one another.
      output = output:gsub("<image ", '<image style="image-rendering:pixelated" ')
    end
    private.save(target.file, output)
  end
end

return M
