-- The part of LuaSystem that busted uses, for a Lua that has no build of it.
return { gettime = os.time, monotime = os.time }
