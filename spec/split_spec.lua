describe("the example that splits a job", function()
  local function run(env, arguments)
    local lua = os.getenv "CLCORE_LUA" or "lua5.4"
    local command = ("%s '%s' %s 2>&1"):format(env, lua, arguments)
    local process = assert(io.popen(command))
    local output = process:read "a"
    assert(process:close(), output)
    return output
  end

  it("gives every device some pieces, and counts the primes", function()
    -- PoCL then shows two devices; other drivers ignore the variable.
    local env = 'POCL_DEVICES="pthread pthread"'
    local devices = tonumber(run(env, [[-e 'print(#require("clcore").devices())']]))
    local output = run(env, "examples/split.lua 2000")
    assert.equal(devices, select(2, output:gsub("counted [1-9]%d* pieces", "")))
    assert.matches("\n303 primes below 2000; Lua agrees\n", output)
  end)
end)
