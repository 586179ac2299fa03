#include "base/random.h"

#include <stdlib.h>
#include <sys/random.h>

void random_fill(void *target, size_t size)
{
    if (getentropy(target, size) != 0)
        abort();
}

uint64_t random_id(void)
{
    uint64_t id;
    random_fill(&id, sizeof id);
    return id;
}
