/* Every threshold of the scheduler, with its unit and what it trades. They decide how fast a
 * program runs and what memory it holds. Where they change the order of a sum, they change its last
 * bits.
 *
 * "Cost" is in a device's instructions for one element, and "work" in those for a whole array. */
#pragma once

enum {
  /* The host (host/place.h): no launch and no build, against one core that other tasks wait for */

  /* The most elements of an array there, and the most work of one operation. That takes about as
   * long as a launch and a read. */
  CLC_CPU_HOST_ELEMENTS = 3 << 16,
  CLC_GPU_HOST_ELEMENTS = 1 << 14,
  CLC_CPU_HOST_WORK = 1 << 21,
  CLC_GPU_HOST_WORK = 1 << 18,
  /* From so many elements, a fused kernel is faster, but needs a build. So they go to the device
   * after so many element-wise operations in a row, which shows a loop. */
  CLC_MIDDLING_ELEMENTS = 3 << 14,
  CLC_MOST_HOST_CHAIN = 16,
  /* The cost there of an element that vector code cannot do. */
  CLC_HOST_SCALAR_COST = 48,
  CLC_HOST_DIVISION_COST = 8,
  /* Multiplications of a product that count as one unit of work. */
  CLC_HOST_PRODUCT_RATE = 8,
  /* A lazy expression is computed once it has this many terms, or this much work. More stores
   * fewer results, but makes one call longer. */
  CLC_MOST_HOST_TERMS = 32,
  CLC_MOST_PENDING_HOST_WORK = 1 << 22,
  /* Elements that each loop takes in turn. More has less overhead, but leaves the first cache. */
  CLC_HOST_BLOCK = 1024,
  /* Bytes of a source that are worth computing a small result of it at once, so that it can go. */
  CLC_LEAST_HOST_SOURCE_BYTES = 4096,
  /* A byte there weighs as much as this many for the collector, so that garbage is used again while
   * it is in the cache; and so many free bytes are kept for that. */
  CLC_HOST_BYTE_WEIGHT = 4,
  CLC_MOST_SPARE_HOST_BYTES = 16 << 20,

  /* Reading a few elements (eval/read.h): fewer reads, against longer ones */

  /* Bytes that are brought back around them; the factor for each read that goes on from there; and
   * the bytes that take as long as a read does by itself. */
  CLC_FIRST_WINDOW_BYTES = 256,
  CLC_WINDOW_GROWTH = 16,
  CLC_LARGEST_WINDOW_BYTES = 64 << 10,
  /* An array of up to so many bytes is brought back whole, once its reads have taken as long. */
  CLC_LARGEST_COPY_BYTES = 16 << 20,

  /* Loops (eval/loops.h) */

  /* Nodes from a root to a leaf, past which a graph is cut. More fuses more iterations into one
   * kernel, but keeps more alive and makes longer kernels. */
  CLC_MOST_DEPTH = 48,
  /* The depth up to which a cut is put off, if it would store a very large array. */
  CLC_MOST_POSTPONED_DEPTH = 4 * CLC_MOST_DEPTH,
  /* A node that reads a stored array of so many bytes counts as that deep. The cut comes sooner,
   * and so fewer such arrays are alive. */
  CLC_HEAVY_SOURCE_BYTES = 16 << 20,
  CLC_HEAVY_SOURCE_DEPTH = 2,
  /* If an array of that size is stored anyway, so many of its bytes count as one at a cut. Fewer
   * saves memory, but may take more kernels. */
  CLC_MATERIALISED_DISCOUNT = 8,
  /* Other lazy arrays that are examined at a cut. Each takes time; one that is missed is stored at
   * every iteration. */
  CLC_MOST_OTHER_ROOTS = 64,
  /* Bytes that a cut must save to be made inside an iteration, which takes more kernels. */
  CLC_LEAST_SAVED_BYTES = 1 << 16,
  /* Bytes that iterations leave for the collector before it is run, which takes time. */
  CLC_MOST_GARBAGE_BYTES = 16 << 20,
  /* Bytes of garbage that are worth one step of the collector. */
  CLC_COLLECTOR_STEP_BYTES = 256 << 10,
  /* Bytes of arrays that are worth a full collection of each byte of Lua's heap. */
  CLC_BYTES_PER_HEAP_BYTE = 64,
  /* Depth from which element-wise work of a loop may be interpreted: slower, but with no build. */
  CLC_INTERPRETED_DEPTH = 8,
  /* The work that takes as long to interpret as a launch does. Less is never worth a build. */
  CLC_LAUNCH_WORK = 100000,

  /* Summaries (eval/summaries.h). Evaluating one frees memory, but may take a kernel of its own. */

  /* Bytes that a summary keeps alive over its own: at least, and from which it goes at once. */
  CLC_SUMMARY_RATIO = 2,
  CLC_URGENT_SUMMARY_RATIO = 16,
  /* Lazy nodes that are searched for summaries, for each node that is evaluated. */
  CLC_SEARCHED_PER_NODE = 32,
  /* Bytes that must be at stake for a search: in one evaluation, and as growth since the last. */
  CLC_LEAST_RETAINED_BYTES = 32 << 20,
  CLC_LEAST_GROWTH_BYTES = 8 << 20,

  /* Reading and writing (eval/evaluate.h, eval/assign.h) */

  /* A view of less than this share of an array is copied, so as not to keep the array alive. */
  CLC_SMALL_VIEW_SHARE = 8,
  /* The library's tables that stay on the device, in place of an upload at each call: how many,
   * and the bytes of each. */
  CLC_MOST_TABLES = 32,
  CLC_LARGEST_TABLE_BYTES = 32 << 10,
  /* Views of an array that a write compares with its own elements, to leave those that it misses.
   */
  CLC_MOST_SPARED_VIEWS = 256,
  /* Elements that are copied in the time of a launch. It weighs copying an array before a write
   * against copying out each of its views. */
  CLC_LAUNCH_ELEMENTS = 1 << 16,
  /* Elements of a written value that is also stored by itself, in case the script uses it again. */
  CLC_MOST_KEPT_WRITTEN = 1 << 13,
  /* Writes that are fused into the kernel that makes an array: each saves a launch, and adds a test
   * to every element. A grid's edges take this many. */
  CLC_MOST_PATCHES = 6,

  /* Materialising (eval/materialise.h): memory traffic against computing again */

  /* The cost of a load from the cache; of what is hardly more; of a load from memory; and of
   * storing an element and loading it back. */
  CLC_LOAD_COST = 2,
  CLC_CHEAP_COST = 4,
  CLC_STREAM_COST = 24,
  CLC_STORING_COST = 48,
  /* From this cost on, the other results of a call are stored with the one that is wanted. */
  CLC_SHARED_CALL_COST = 64,
  /* From this size on, a kernel with a call has loops whose length differs between elements. On a
   * GPU it gets smaller groups, which end sooner after their slowest work-item, and tiles of this
   * width. */
  CLC_BRANCHING_INSTRS = 256,
  CLC_GPU_BRANCHING_GROUP = 128,
  CLC_GPU_SQUARE = 16,
  /* Tiles for each compute unit, from which fewer and larger ones still keep it busy. */
  CLC_GPU_SPARE_TILES = 128,
  /* The cost that hides behind a kernel's memory traffic, and so may be repeated for nothing. */
  CLC_HIDDEN_COST = 16,
  /* The work that takes as long as one more launch. */
  CLC_CPU_LAUNCH_WORK = 500000,
  CLC_GPU_LAUNCH_WORK = 20000000,
  /* A temporary may take this many times the bytes of its sources, or else this many bytes. A
   * larger one is computed again, however slow that is. */
  CLC_MOST_EXPANSION = 4,
  CLC_MODEST_BYTES = 64 << 20,
  /* A node that would read more temporaries of at least so many bytes is stored, so that they can
   * go. */
  CLC_MOST_LIVE_TEMPORARIES = 3,
  CLC_LARGE_TEMPORARY_BYTES = 1 << 20,
  /* Bytes of temporaries that are kept in case the script reads them, beyond the largest's. */
  CLC_SPARE_KEPT_BYTES = 16 << 20,
  /* A join computes all its parts at every element. With more parts, or more cost, each is stored
   * into its place instead. */
  CLC_MOST_INLINE_PARTS = 4,
  CLC_MOST_INLINE_JOIN_COST = 32,
  /* Unrolling a reduction lets it fuse with anything, but lengthens the kernel and leaves fewer
   * work-items. These are its most terms, its most instructions and its fewest results. */
  CLC_MOST_UNROLLED_TERMS = 16,
  CLC_MOST_UNROLLED_INSTRS = 160,
  CLC_FEWEST_UNROLLED_RESULTS = 64,
  /* Results from which a matrix product with a short inner axis becomes such a reduction. */
  CLC_FEWEST_UNROLLED_PRODUCTS = 1 << 14,
  /* For an axis that each work-item takes whole: its length, and the kernel's fewest points. */
  CLC_SHORT_AXIS = 4,
  CLC_FEWEST_POINTS_TO_UNROLL = 256,

  /* Fusing (eval/fuse.h): fewer launches and loads, against longer builds and more registers */

  /* Outputs that are tried for one kernel, and the most that it takes. */
  CLC_FUSION_WINDOW = 48,
  CLC_MOST_FUSED_OUTPUTS = 16,
  /* Instructions of a kernel; and of an epilogue, which its primitive's kernel has many copies of.
   */
  CLC_MOST_FUSED_INSTRS = 288,
  CLC_MOST_EPILOGUE_INSTRS = 40,
  /* Sweeps of one kernel over a row, and the most elements of a row that stays in the cache. */
  CLC_MOST_SWEEPS = 4,
  CLC_LONGEST_CACHED_ROW = 16384,
  /* Points below which adding a fold to a kernel of stores is not worth a new build. */
  CLC_FEWEST_POINTS_TO_FOLD = 4096,
  /* Points up to which unrelated outputs share a kernel, just to save a launch. */
  CLC_CPU_SHARED_LAUNCH_POINTS = 1 << 16,
  CLC_GPU_SHARED_LAUNCH_POINTS = 1 << 21,

  /* Vectorising and tiling (codegen/vectorise.c, codegen/tile.c) */

  /* Elements of a vector. A GPU's kernel of more instructions has none, to spare registers. */
  CLC_CPU_LANES = 16,
  CLC_GPU_LANES = 4,
  CLC_MOST_VECTOR_INSTRS = 112,
  /* A CPU's tile, in work. More has less overhead, but is shared out less evenly. */
  CLC_CPU_TILE_WORK = 1 << 18,
  /* Its width in elements, so that what it uses stays in the cache: if it transposes, and if it
   * sums down columns. The latter keeps this many vectors of totals. */
  CLC_CPU_TRANSPOSED_WIDTH = 16,
  CLC_CPU_COLUMNS = 4096,
  CLC_CPU_TOTALS = 256,
  /* Streams that a CPU prefetches. More would crowd the cache. */
  CLC_MOST_PREFETCHED = 10,
  /* Elements that a GPU's neighbouring work-items read together: at least, ideally, and across the
   * columns of a fold. Wider uses memory better, and leaves fewer work-items for each result. */
  CLC_GPU_SECTOR = 8,
  CLC_GPU_LINE = 32,
  CLC_GPU_COLUMNS = 256,
  /* What a work-item folds by itself: elements ideally, and vectors at least. More means less
   * combining, and fewer work-items. */
  CLC_GPU_RUN = 16,
  CLC_GPU_LEAST_RUN = 4,
  /* Work-items for each compute unit, below which a fold's are given shorter runs. */
  CLC_GPU_BUSY_ITEMS = 512,
  /* Work-items for one long row. More means that fewer rows compete for the cache. */
  CLC_GPU_LARGEST_GROUP = 1024,
  /* Instructions of a fold that needs few registers, and so is unrolled and has all its groups
   * start at once; and of one whose row may stay in registers between sweeps. */
  CLC_LIGHT_INSTRS = 16,
  CLC_MOST_REGISTER_ROW_INSTRS = 64,
  /* Blocks that one work-item sums. More need no second stage, but the error grows. */
  CLC_MOST_BLOCKS = 4096
};

/* The work that takes as long as a build. Interpreting, or a schedule that suits badly, goes on
 * until it has cost that much. */
#define CLC_CPU_BUILD_WORK 5e9
#define CLC_GPU_BUILD_WORK 2e11
