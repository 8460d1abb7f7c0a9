/* Chooses where each node is computed. Small work on what the host has stays there, since a launch
 * would take longer and a build far longer. The rest goes to the device, and so does all that is
 * made from it, until the script reads it.
 *
 * The choice follows from the program alone, and is never changed: the two round some results
 * differently, and an array has one value. A kernel may compute a node of the host's if that has no
 * rounding, which spares an upload, but the node never keeps that result. */
#pragma once

#include "array/host/source.h"

/* Places a node and those under it that are new. This may compute some on the host. */
clc_status clc_place_anew(clc_array *node);

static inline clc_status clc_place_node(clc_array *node) {
  return node->form <= CLC_POSITION || clc_record_of(node)->place ? CLC_OK : clc_place_anew(node);
}

static inline bool clc_is_lazy_on(const clc_array *node, clc_place place) {
  return node->form > CLC_POSITION && clc_record_of(node)->place == place;
}

/* Whether a placed node is small, and the host has its elements or will compute them. */
static inline bool clc_is_for_host(const clc_array *node) {
  return node->count <= node->engine->host_elements &&
         (node->form == CLC_CONSTANT || clc_is_source(node) || clc_is_lazy_on(node, CLC_ON_HOST));
}

/* Gives a node with the value of a placed one, for a kernel's element-wise work. */
clc_status clc_node_for_device(clc_array *node, clc_array **out);
