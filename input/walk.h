/* Finds the files under a folder, in the byte order of their paths. */
#pragma once

#include "input/file_set.h"
#include "input/planner.h"

/* What one system call tells of a file. */
struct file_status {
    struct file_key key; /* but for its program */
    uint64_t size;
    int64_t modified_ns;
    uint16_t mode;
    bool stored;     /* it takes space on a disk */
    bool seems_live; /* it was written to just now, or some time after it was made */
};

/* Follows links. An empty `path` means `folder` itself, which may then be any descriptor. Leaves
 * errno on failure. */
bool file_status_of(int folder, const char *path, struct file_status *status);

struct walk {
    const struct planner_settings *settings;
    uint32_t program;
    struct file_set *seen; /* what a walk passes over; it adds each file and folder that it meets */

    /* `name` starts with the folder as it was given. */
    bool (*take)(void *context, const char *name, const struct file_status *status,
                 struct error *error);
    void *context;
};

bool walk_folder(const struct walk *walk, const char *folder, struct error *error);
