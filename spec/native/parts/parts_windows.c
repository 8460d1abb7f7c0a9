#include "parts.h"

#include <signal.h>
#include <string.h>
#include <windows.h>

/* embedder.raise(signal) */
static int raise_signal(lua_State *L) {
  (void)raise((int)luaL_checkinteger(L, 1));
  return 0;
}

/* embedder.heap() -> the bytes that malloc has given out and not got back */
static int heap(lua_State *L) {
  lua_Integer total = 0;
  HANDLE heaps[16];
  for (DWORD i = GetProcessHeaps(16, heaps); i--;) {
    HeapLock(heaps[i]);
    for (PROCESS_HEAP_ENTRY entry = {0}; HeapWalk(heaps[i], &entry);)
      if (entry.wFlags & PROCESS_HEAP_ENTRY_BUSY) total += entry.cbData;
    HeapUnlock(heaps[i]);
  }
  lua_pushinteger(L, total);
  return 1;
}

/* embedder.descriptors() -> how many handles are open. Wine numbers them from 4 in steps of 4. */
static int descriptors(lua_State *L) {
  lua_Integer count = 0;
  for (uintptr_t handle = 4; handle < 4096; handle += 4)
    count += GetHandleInformation((HANDLE)handle, &(DWORD){0}) != 0; // NOLINT(performance-*)
  lua_pushinteger(L, count);
  return 1;
}

const luaL_Reg process_functions[] = {
    {"raise", raise_signal}, {"heap", heap}, {"descriptors", descriptors}, {0}};

void *loader_function(const char *name) {
  return (void *)GetProcAddress(LoadLibraryA("OpenCL.dll"), name);
}

void *any_function(const char *name) {
  return (void *)GetProcAddress(GetModuleHandleA(NULL), name);
}

long double best_math(const char *name, long double (*own)(long double), double x) {
  (void)own;
  double (*function)(double) = (void *)GetProcAddress(LoadLibraryA("ucrtbase.dll"), name);
  return function(x);
}

static void redirect(char *base, const IMAGE_IMPORT_DESCRIPTOR *import, HMODULE self) {
  const IMAGE_THUNK_DATA *name = (const void *)(base + import->OriginalFirstThunk);
  for (void **slot = (void **)(base + import->FirstThunk); *slot; slot++, name++) {
    const IMAGE_IMPORT_BY_NAME *wanted = (const void *)(base + name->u1.AddressOfData);
    void *ours = (void *)GetProcAddress(self, (const char *)wanted->Name);
    if (ours && VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &(DWORD){0})) *slot = ours;
  }
}

/* A DLL names the library that each of its functions comes from, so clcore's table is rewritten. */
bool stand_before_loader(lua_State *L) {
  HMODULE self = NULL;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     (const char *)process_functions, &self);
  if (luaL_dostring(L, "return (package.searchpath('clcore', package.cpath):gsub('/', '\\\\'))"))
    return false;
  char *base = (char *)LoadLibraryA(lua_tostring(L, -1));
  if (!base) return false;
  const IMAGE_NT_HEADERS *headers = (const void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
  DWORD table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  for (const IMAGE_IMPORT_DESCRIPTOR *import = (const void *)(base + table); import->Name; import++)
    if (!_stricmp(base + import->Name, "OpenCL.dll")) redirect(base, import, self);
  return true;
}
