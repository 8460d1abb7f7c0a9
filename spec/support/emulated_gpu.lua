-- For LUA_INIT, on Intel's CPU runtime: every Lua process then has an H100, whose matrix kernels
-- run with their instructions done in OpenCL C. Its other kernels are the portable ones, since
-- some reductions come out wrong on that runtime's sub-groups of 32.
local shim = require "shim"

local root = debug.getinfo(1, "S").source:match "^@(.*)spec/support/"

local function read(path)
  local file <close> = assert(io.open(root .. path))
  return file:read "a"
end

local warp = read("src/array/codegen/prelude.cl"):match "#if PTX\n(.-)/%* Whether this is the last"
shim.rewrite(warp, read "spec/support/emulated_warp.cl")
shim.rewrite(read "src/array/products/ptx.cl", read "spec/support/emulated_ptx.cl")
shim.play "an H100 whose instructions are emulated"
