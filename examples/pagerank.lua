-- Ranks the pages of a graph of links by PageRank, and prints the first few. Each line of the file
-- has the numbers, from 1, of a page and of one that it links to. With none, it makes up a graph.
--
--   clcore examples/pagerank.lua [LINKS.csv]
local A = require "clcore.array"
local sparse = require "clcore.sparse"

local DAMPING, TOLERANCE, SHOWN = 0.85, 1e-6, 5

local from, to
if arg[1] then
  from, to = A.load(arg[1], { type = "long" }):unstack(2)
else
  -- A million links, with most of them to a few well-known pages.
  A.seed(1)
  from, to = A.integers(1e6, 1, 1e5), (1e5 ^ A.random(1e6)):astype "long"
end

local n = math.max(from:max(), to:max())
local links = sparse.coo(A.ones(#from), to, from, { n, n })
local outgoing = links:sum(1)
local follow, is_dead_end = links:multiply(1 / outgoing), outgoing:eq(0)

-- A reader follows a link, or else jumps to any page, as one must from a page that has none.
local rank = A.full(n, 1 / n)
for _ = 1, 100 do
  local jumps = 1 - DAMPING + DAMPING * (rank * is_dead_end):sum()
  local before = rank
  rank = DAMPING * follow:matmul(rank) + jumps / n
  if (rank - before):abs():sum() < TOLERANCE then break end
end

local shares, pages = rank:topk(math.min(SHOWN, n))
for i = 1, #pages do
  print(("page %d: %.2f%%"):format(pages[i], 100 * shares[i]))
end
