#include "core/memory/migrate.h"

#include "core/base/text.h"

/* Each storage goes once, and whole: so a part of one cannot give up its content. */
static clc_status enqueue_migration(const clc_command *command, const clc_slot *slot) {
  CLC_AUTO_FREE cl_mem *handles = calloc(command->object_count, sizeof(cl_mem));
  if (!handles) return CLC_FAIL_MEMORY();
  cl_mem_migration_flags flags = *(const cl_mem_migration_flags *)command->data;
  cl_uint count = 0;
  for (size_t i = 0; i < command->object_count; i++) {
    cl_mem whole = clc_storage_handle(command, i);
    if (!whole) continue;
    if (whole != clc_object_handle(command->objects[i]))
      flags &= ~CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    cl_uint place = 0;
    while (place < count && handles[place] != whole)
      place++;
    if (place == count) handles[count++] = whole;
  }
  return CLC_CL(clEnqueueMigrateMemObjects(slot->queue, count, handles, flags, CLC_WAITS(slot)),
                "cannot migrate the memory");
}

clc_status clc_migrate(const clc_order *order, void *const *objects, size_t count,
                       cl_mem_migration_flags flags) {
  clc_command migrate = {
      .name = "migrate", .objects = objects, .object_count = count, CLC_DATA(flags)};
  for (size_t i = 0; i < count; i++)
    if (clc_storage_handle(&migrate, i)) migrate.enqueue = enqueue_migration;
  return clc_command_issue(order, &migrate);
}
