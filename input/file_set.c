#include "input/file_set.h"

#include "base/memory.h"
#include "base/random.h"

enum { SLOT_INODES = 64 };

struct file_slot {
    struct file_key first; /* its inode is a multiple of SLOT_INODES */
    uint64_t members;      /* a bit for each; 0 in a free slot */
};

static struct file_slot *slot_of(const struct file_set *set, struct file_key key)
{
    uint64_t first = key.inode - key.inode % SLOT_INODES;
    uint64_t seed = first ^ key.device << 32 ^ key.program;
    for (size_t index = random_next(&seed);; index++) {
        struct file_slot *slot = &set->slots[index & (set->capacity - 1)];
        if (!slot->members || (slot->first.inode == first && slot->first.device == key.device &&
                               slot->first.program == key.program))
            return slot;
    }
}

static void grow(struct file_set *set)
{
    struct file_set old = *set;
    set->capacity = MAX(2 * old.capacity, 64);
    set->slots = allocate(set->capacity, sizeof *set->slots);
    for (size_t index = 0; index < old.capacity; index++) {
        if (old.slots[index].members)
            *slot_of(set, old.slots[index].first) = old.slots[index];
    }
    free(old.slots);
}

bool file_set_has(const struct file_set *set, struct file_key key)
{
    return set->used > 0 && (slot_of(set, key)->members >> key.inode % SLOT_INODES & 1);
}

bool file_set_add(struct file_set *set, struct file_key key)
{
    if (set->used >= set->capacity / 4 * 3)
        grow(set);
    struct file_slot *slot = slot_of(set, key);
    uint64_t before = slot->members;
    slot->members |= (uint64_t)1 << key.inode % SLOT_INODES;
    if (!before) {
        slot->first = key;
        slot->first.inode -= key.inode % SLOT_INODES;
        set->used++;
    }
    return slot->members != before;
}

void file_set_finish(struct file_set *set)
{
    free(set->slots);
    *set = (struct file_set){0};
}
