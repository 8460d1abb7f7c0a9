-- The part of lua-term that busted uses, for a Lua that has no build of it.
return { isatty = function() return false end }
