/* Finding a program's source among the string literals of a Lua file, for the compiler's log. */
#pragma once

#include "core/program/source.h"

clc_literal_finder find_literal;
