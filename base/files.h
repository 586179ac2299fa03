/* Whole reads and writes, and temporary files. Functions without an error leave errno. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

bool write_all(int fd, struct bytes data);

/* Short only at the end of the file; -1 on failure. */
ssize_t read_all(int fd, void *target, size_t size);
ssize_t read_all_at(int fd, void *target, size_t size, uint64_t offset);

/* Appends what a non-blocking descriptor holds, and closes it at its end. False if that was
 * nothing. */
bool read_ready(int *fd, struct buffer *into, size_t most);

/* Appends the whole file. */
bool read_file(const char *path, struct buffer *contents, struct error *error);

/* Closes *fd unless it is -1, and sets it to -1. */
void close_fd(int *fd);

/* A new folder of mode 0700 under `parent`, as an absolute path for the caller to free. */
char *temp_folder_create(const char *parent, struct error *error);

/* A file with no name, so that it goes when the process does; -1 on failure. */
int temp_file_create(const char *folder, struct error *error);

/* Words errno as a failure to write in the temporary folder. Returns false. */
bool temp_error(struct error *error, const char *folder);

/* The folder that holds `path`, for the caller to free. */
char *parent_of(const char *path);

/* As mkdir -p. */
bool make_folders(const char *path);

/* Follows no link. What is gone already counts as removed. */
void remove_tree(const char *path);

/* A flag that poll() can wait for. */
int wakeup_create(void);
void wakeup_raise(int fd);
void wakeup_clear(int fd);
