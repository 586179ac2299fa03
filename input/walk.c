#include "input/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"

enum {
    /* So many entries are looked at before any is handed on, which may block. Logs that rotate
     * meanwhile are thus neither missed nor read twice. */
    SNAPSHOT_ENTRIES = 1024,

    WRITING_SECONDS = 2,
    QUIET_SECONDS = 3600,
};

struct walker {
    const struct walk *walk;
    struct file_set own;
    struct buffer path;
    struct buffer entries; /* as the kernel lists them */
};

/* A folder's name ends in a slash, which puts it where its files belong in the order of paths. */
struct listing {
    struct buffer text;
    ARRAY(const char *) names;
};

bool file_status_of(int folder, const char *path, struct file_status *status)
{
    struct statx found;
    if (statx(folder, path, folder == AT_FDCWD ? 0 : AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME,
              &found) != 0)
        return false;
    int64_t modified = found.stx_mtime.tv_sec, now = time(NULL);
    bool written_later = found.stx_mask & STATX_BTIME
                             ? modified > found.stx_btime.tv_sec + WRITING_SECONDS
                             : modified > now - QUIET_SECONDS;
    *status = (struct file_status){
        .key = {(uint64_t)found.stx_dev_major << 32 | found.stx_dev_minor, found.stx_ino, 0},
        .size = found.stx_size,
        .modified_ns = (int64_t)((uint64_t)modified * 1000000000 + found.stx_mtime.tv_nsec),
        .mode = found.stx_mode,
        .stored = found.stx_blocks > 0,
        .seems_live = written_later || modified >= now - WRITING_SECONDS,
    };
    return true;
}

static bool matches_any(const char *const *globs, size_t count, const char *name)
{
    for (size_t index = 0; index < count; index++) {
        if (fnmatch(globs[index], name, 0) == 0)
            return true;
    }
    return false;
}

static void list_entry(const struct planner_settings *settings, int folder,
                       const struct dirent64 *entry, struct buffer *text)
{
    const char *name = entry->d_name;
    if (name[0] == '.' && (!settings->hidden || !strcmp(name, ".") || !strcmp(name, "..")))
        return;
    if (matches_any(settings->excludes.items, settings->excludes.count, name))
        return;

    struct file_status status;
    bool unsure = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
    bool is_folder = unsure ? file_status_of(folder, name, &status) && S_ISDIR(status.mode)
                            : entry->d_type == DT_DIR;
    if (!is_folder && settings->includes.count > 0 &&
        !matches_any(settings->includes.items, settings->includes.count, name))
        return;
    buffer_append(text, bytes_of(name));
    if (is_folder)
        buffer_append_byte(text, '/');
    buffer_append_byte(text, '\0');
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool list(struct walker *walker, int folder, struct listing *listing)
{
    const size_t room = 64 * KIB;
    char *entries = buffer_reserve(&walker->entries, room);
    ssize_t size;
    while ((size = getdents64(folder, entries, room)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            list_entry(walker->walk->settings, folder, entry, &listing->text);
            at += entry->d_reclen;
        }
    }
    if (size < 0)
        return false;
    for (size_t at = 0; at < listing->text.size; at += strlen(listing->text.data + at) + 1)
        ARRAY_PUSH(listing->names, listing->text.data + at);
    ARRAY_SORT(listing->names, compare_names);
    return true;
}

static bool walk_path(struct walker *walker, struct error *error);

static bool visit(struct walker *walker, const char *name, const struct file_status *status,
                  struct error *error)
{
    const struct walk *walk = walker->walk;
    struct file_key key = {status->key.device, status->key.inode, walk->program};
    bool is_folder = S_ISDIR(status->mode);
    if ((!is_folder && !S_ISREG(status->mode)) || file_set_has(&walker->own, status->key) ||
        !file_set_add(walk->seen, key))
        return true;

    size_t folder_size = walker->path.size;
    buffer_append(&walker->path, bytes_of(name));
    bool ok = is_folder ? walk_path(walker, error)
                        : walk->take(walk->context, buffer_text(&walker->path), status, error);
    walker->path.size = folder_size;
    return ok;
}

static bool visit_all(struct walker *walker, int *folder, const struct listing *listing,
                      struct error *error)
{
    size_t total = listing->names.count;
    struct file_status *statuses = reallocate(NULL, MIN(total, SNAPSHOT_ENTRIES), sizeof *statuses);
    bool ok = true;
    for (size_t first = 0; ok && first < total; first += SNAPSHOT_ENTRIES) {
        const char **names = listing->names.items + first;
        size_t count = MIN(total - first, SNAPSHOT_ENTRIES);
        for (size_t index = 0; ok && index < count; index++) {
            statuses[index].mode = 0;

            /* A link that leads nowhere is no file. */
            if (!file_status_of(*folder, names[index], &statuses[index]) && errno != ENOENT &&
                errno != ELOOP && errno != ENOTDIR)
                ok = error_set(error, "cannot read %s%s: %m", buffer_text(&walker->path),
                               names[index]);
        }
        if (first + count == total) /* a deep tree needs no more descriptors than a flat one */
            close_fd(folder);
        for (size_t index = 0; ok && index < count; index++)
            ok = visit(walker, names[index], &statuses[index], error);
    }
    free(statuses);
    return ok;
}

static bool walk_path(struct walker *walker, struct error *error)
{
    if (walker->path.data[walker->path.size - 1] != '/')
        buffer_append_byte(&walker->path, '/');
    struct listing listing = {0};
    int folder = open(buffer_text(&walker->path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = folder >= 0 && list(walker, folder, &listing)
                  ? visit_all(walker, &folder, &listing, error)
                  : error_set(error, "cannot read %s: %m", buffer_text(&walker->path));
    close_fd(&folder);
    buffer_finish(&listing.text);
    free(listing.names.items);
    return ok;
}

static void add_own(struct walker *walker, int folder, const char *path)
{
    struct file_status status;
    if (path && file_status_of(folder, path, &status))
        file_set_add(&walker->own, status.key);
}

bool walk_folder(const struct walk *walk, const char *folder, struct error *error)
{
    struct walker walker = {.walk = walk};
    ARRAY_EACH (path, walk->settings->own_paths)
        add_own(&walker, AT_FDCWD, *path);
    add_own(&walker, AT_FDCWD, walk->settings->folder);
    add_own(&walker, STDOUT_FILENO, "");
    add_own(&walker, STDERR_FILENO, "");

    buffer_append(&walker.path, bytes_of(folder));
    bool ok = walk_path(&walker, error);
    file_set_finish(&walker.own);
    buffer_finish(&walker.path);
    buffer_finish(&walker.entries);
    return ok;
}
