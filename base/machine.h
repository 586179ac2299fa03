/* What the kernel allows this process, and what it has used. */
#pragma once

#include <stdint.h>

/* The cores that this process may use, and the bytes of memory free for it, cgroups included. */
unsigned usable_cores(void);
uint64_t usable_memory(void);

/* The most memory that this process has held, in bytes. */
uint64_t peak_memory(void);
