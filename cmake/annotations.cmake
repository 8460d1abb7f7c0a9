# Writes into the folder OUTPUT the annotations that follow from a table. With those of src/lua/meta
# they are installed, and read by editors, scripts/lint and scripts/reference.lua.
cmake_minimum_required(VERSION 3.18...4.0)
set(src "${CMAKE_CURRENT_LIST_DIR}/../src")

# elementwise.lua: a function for each line of meta/elementwise.txt.

file(STRINGS "${src}/lua/meta/elementwise.txt" lines REGEX "^[^#]")
set(text "---@meta\n\n---@class clcore.ArrayFunctions\nlocal F = {}\n")
foreach(line IN LISTS lines)
  if(NOT line MATCHES "^([a-z0-9_]+)\\(([^)]+)\\) (.+)")
    message(FATAL_ERROR "elementwise.txt: expected `name(parameters) description`, got: ${line}")
  endif()
  set(name "${CMAKE_MATCH_1}")
  string(REPLACE ", " ";" parameters "${CMAKE_MATCH_2}")
  string(APPEND text "\n---${CMAKE_MATCH_3}\n")
  list(TRANSFORM parameters APPEND " clcore.Operand" REGEX "^[^ ]+$")
  foreach(parameter IN LISTS parameters)
    string(APPEND text "---@param ${parameter}\n")
  endforeach()
  list(TRANSFORM parameters REPLACE "[? ].*" "")
  list(JOIN parameters ", " names)
  string(APPEND text "---@return clcore.Array\nfunction F.${name}(${names}) end\n")
endforeach()
file(WRITE "${OUTPUT}/elementwise.lua" "${text}")

# queries.lua: a field for each row of core/kernel/info_tables.c.

set(NUMBER integer)
set(BOOLEAN boolean)
set(TEXT string)
set(WORDS clcore.Set)
set(SIZES "integer[]")
set(ENUM string)
set(ENUMS clcore.Set)
set(BITS clcore.Set)
set(VERSION string)
set(VERSIONS "table<string, string>")
set(POINTER lightuserdata)
set(FORMAT "{ order: string, type: string }")

# Beside the queries that OpenCL 1.2 lacks and those of events, these may be nil.
set(optional DEVICE_PARENT_DEVICE DEVICE_HALF_FP_CONFIG MEM_HOST_PTR MEM_ASSOCIATED_MEMOBJECT
  KERNEL_GLOBAL_WORK_SIZE)

file(STRINGS "${src}/core/kernel/info_tables.c" rows REGEX "^  (P|ROW)\\(")
# A ROW differs from a P only by the call that answers it, which is of no concern here.
list(TRANSFORM rows REPLACE "ROW\\(([A-Z]+), [A-Z_]+," "P(\\1,")

# Appends a class to `text`, with the rows of some prefixes. Of two with one name the first is kept.
function(add_class class prefixes)
  string(APPEND text "\n---@class clcore.${class}\n")
  foreach(row IN LISTS rows)
    if(NOT row MATCHES "P\\((${prefixes}), ([A-Z0-9_]+), ([0-9]+), ([A-Z]+)")
      continue()
    endif()
    set(query "${CMAKE_MATCH_1}_${CMAKE_MATCH_2}")
    string(TOLOWER "${CMAKE_MATCH_2}" name)
    set(since "${CMAKE_MATCH_3}")
    set(type "${${CMAKE_MATCH_4}}")
    if(name IN_LIST names_so_far)
      continue()
    endif()
    list(APPEND names_so_far "${name}")
    if(row MATCHES "kind = CLC_(.)([A-Z]+)")
      string(TOLOWER "${CMAKE_MATCH_2}" rest)
      set(type "clcore.${CMAKE_MATCH_1}${rest}")
    elseif(query STREQUAL "DEVICE_OPENCL_C_ALL_VERSIONS")
      set(type clcore.Set)
    endif()
    if(since GREATER 120 OR query IN_LIST optional OR class STREQUAL "Event")
      string(APPEND name "?")
    endif()
    string(APPEND text "---@field ${name} ${type} `CL_${query}`\n")
    if(query STREQUAL "PROGRAM_SOURCE") # The next query has no row, as the binding answers it.
      string(APPEND text "---@field binary_sizes integer[] `CL_PROGRAM_BINARY_SIZES`\n")
    endif()
  endforeach()
  set(text "${text}" PARENT_SCOPE)
endfunction()

set(text "---@meta

-- OpenCL's own queries, with its units. One that a driver lacks is `nil`. Those that take a device
-- are about the context's first.
")
add_class(Platform PLATFORM)
add_class(Device DEVICE)
string(APPEND text "---@field driver_version string `CL_DRIVER_VERSION`\n") # Its row has no prefix.
add_class(Context CONTEXT)
add_class(Queue QUEUE)
add_class(Buffer MEM)
add_class(Image MEM|IMAGE)
add_class(Pipe MEM|PIPE)
add_class(Sampler SAMPLER)
add_class(Program PROGRAM)
add_class(Kernel KERNEL)
add_class(Event EVENT|PROFILING)
file(WRITE "${OUTPUT}/queries.lua" "${text}")
