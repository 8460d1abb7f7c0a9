/* Dividing an arranged plan's space into tiles, one for each group: the host's side of tile.cl. */
#pragma once

#include "array/generate.h"
#include "array/sizes.h"

typedef struct {
  size_t length[3];  /* of the space along X, Y and Z */
  size_t threads[3]; /* of a group: powers of two */
  size_t extent[3];  /* of a tile, in elements */
} clc_tiling;

static inline size_t clc_tiles(const clc_tiling *tiling, unsigned axis) {
  return clc_divide_up(tiling->length[axis], tiling->extent[axis]);
}

/* Tiles that are about `width` elements along X, if the other axes can fill the rest. On a GPU a
 * work-item gets one vector of the tile; on a CPU it gets the tile, of about `volume` elements. */
clc_tiling clc_tiling_make(const clc_plan *plan, size_t width, size_t volume);

/* Whether an input is read across its rows, so that a tile should be about square. */
bool clc_plan_is_crosswise(const clc_plan *plan);

/* A kernel made of a plan's code, tile.cl and a body, whose parameters end in TILE_PARAMETERS. */
typedef struct {
  const clc_plan *plan;
  const char *verb; /* begins the kernel's name */
  const char *body; /* embedded */
  clc_dtype type;   /* of the target */
  /* Optional: writes what else the body needs. That must follow from the key. */
  void (*prepare)(clc_text *source, const void *data);
  const void *data;
  clc_text key; /* optional, and used up */
} clc_tiled;

/* A new reference to the kernel. May wait. */
clc_status clc_tiled_kernel(clc_tiled *code, clc_kernel **out);

/* `operands` are for the parameters before TILE_PARAMETERS. */
clc_status clc_tiled_launch(clc_kernel *kernel, const clc_plan *plan, const clc_tiling *tiling,
                            const clc_operand *operands, size_t count);
