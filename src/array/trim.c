/* Keeping loops flat. A graph that has grown too large is cut in two by the age of its nodes, and
 * what the newer part needs of the older part is evaluated. The cut goes where that is least. In a
 * loop, that is between two iterations each time, so the same few kernels serve all the way. */
#include "array/evaluate.h"
#include "array/graph.h"

enum { MAX_LOAD = 96, MAX_NODES = (CLC_MAX_INPUTS + 1) * MAX_LOAD };

typedef struct {
  uint64_t mark;
  unsigned load, count;
  clc_array *nodes[MAX_NODES]; /* those that take computing */
} survey;

static void visit(survey *graph, clc_array *node) {
  if (node->mark == graph->mark) return;
  node->mark = graph->mark;
  graph->load += node->input_count ? 1 : node->load;
  for (unsigned i = 0; i < node->input_count; i++)
    visit(graph, node->inputs[i]);
  node->place = MAX_NODES;
  if (!clc_node_is_plain(node) && graph->count < MAX_NODES) graph->nodes[graph->count++] = node;
}

static int by_age(const void *a, const void *b) {
  uint64_t first = (*(clc_array *const *)a)->age, second = (*(clc_array *const *)b)->age;
  return (first > second) - (first < second);
}

/* Breaks ties between cuts by what is computed there, which is the same in each iteration. */
static unsigned fingerprint(const clc_array *node, unsigned depth) {
  if (!node->input_count) return 0;
  unsigned print = (unsigned)node->op * 8 + node->form;
  for (unsigned i = 0; depth && i < node->input_count; i++)
    print = print * 1009 + fingerprint(node->inputs[i], depth - 1);
  return print;
}

static void choose_cut(survey *graph) {
  unsigned count = graph->count, last_use[MAX_NODES];
  for (unsigned i = 0; i < count; i++) {
    clc_array *node = graph->nodes[i];
    node->place = i;
    last_use[i] = count;
    for (unsigned j = 0; j < node->input_count; j++)
      if (node->inputs[j]->place < i) last_use[node->inputs[j]->place] = i;
  }

  /* The newest nodes are left out: what the script will still do with them is not known. */
  unsigned best = 0, best_print = 0;
  double least = -1;
  for (unsigned cut = count / 3; cut <= count * 3 / 4; cut++) {
    double elements = 0;
    for (unsigned i = 0; i <= cut; i++)
      if (last_use[i] > cut) elements += (double)graph->nodes[i]->count;
    unsigned print = fingerprint(graph->nodes[cut], 2);
    if (least >= 0 && (elements > least || (elements == least && print > best_print))) continue;
    least = elements;
    best = cut;
    best_print = print;
  }
  for (unsigned i = 0; i <= best; i++)
    graph->nodes[i]->due = last_use[i] > best;
}

/* Marks, not a list, carry the cut across a wait. */
static clc_array *oldest_due(const survey *graph) {
  for (unsigned i = 0; i < graph->count; i++)
    if (graph->nodes[i]->due) return graph->nodes[i];
  return NULL;
}

clc_status clc_array_trim(clc_array *array) {
  survey graph;
  bool evaluated = false;
  while (array->load > MAX_LOAD) {
    graph.mark = ++array->engine->serial;
    graph.load = graph.count = 0;
    visit(&graph, array);
    qsort((void *)graph.nodes, graph.count, sizeof(clc_array *), by_age);
    if (!oldest_due(&graph) && graph.count && graph.load > MAX_LOAD) choose_cut(&graph);
    CLC_AUTO clc_array *due = clc_retain(oldest_due(&graph));
    if (!due) {
      array->load = graph.load;
      break;
    }
    clc_status status = clc_evaluate_part(due);
    if (status != CLC_WAIT) due->due = false;
    CLC_TRY(status);
    evaluated = true;
  }
  array->engine->evaluation += evaluated;
  return CLC_OK;
}
