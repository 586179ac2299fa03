/* A set of files. Neighbouring inodes share a slot, so a million files mostly take under 1 MB. */
#pragma once

#include "base/bytes.h"

struct file_key {
    uint64_t device, inode;
    uint32_t program;
};

/* All zeroes is empty. */
struct file_set {
    struct file_slot *slots;
    size_t capacity, used;
};

/* False if the file was in the set already. */
bool file_set_add(struct file_set *set, struct file_key key);
bool file_set_has(const struct file_set *set, struct file_key key);
void file_set_finish(struct file_set *set);
