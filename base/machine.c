#include "base/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"

/* The numbers after `label` in a file of the kernel's; 0 for each that is missing. */
struct figures {
    uint64_t first, second;
};

static struct figures read_figures(const char *path, const char *label)
{
    char text[4096] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *at = fd >= 0 && read_all(fd, text, sizeof text - 1) > 0 ? strstr(text, label) : NULL;
    close_fd(&fd);
    struct figures figures = {0};
    if (at) {
        figures.first = strtoull(at + strlen(label), &at, 10);
        figures.second = strtoull(at, NULL, 10);
    }
    return figures;
}

/* The tightest limit in `file` of this process's cgroup and those above it, as a count of periods
 * where the file gives one; UINT64_MAX without any. */
static uint64_t cgroup_limit(const char *file)
{
    uint64_t limit = UINT64_MAX;
    struct buffer groups = {0};
    struct error ignored;
    char *group = read_file("/proc/self/cgroup", &groups, &ignored)
                      ? strstr((char *)buffer_text(&groups), "0::")
                      : NULL;
    for (char *end = group ? strchr(group, '\n') : NULL; end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[PATH_MAX];
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", group + strlen("0::"), file);
        struct figures quota = read_figures(path, "");
        uint64_t period = MAX(quota.second, 1);
        if (quota.first)
            limit = MIN(limit, (quota.first + period - 1) / period);
    }
    buffer_finish(&groups);
    return limit;
}

unsigned usable_cores(void)
{
    cpu_set_t allowed;
    uint64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? (uint64_t)CPU_COUNT(&allowed)
                         : (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t quota = cgroup_limit("cpu.max");
    return (unsigned)MIN(cores, quota);
}

uint64_t usable_memory(void)
{
    uint64_t available = read_figures("/proc/meminfo", "MemAvailable:").first * KIB;
    uint64_t quota = cgroup_limit("memory.max");
    return MIN(available, quota);
}

uint64_t peak_memory(void)
{
    return read_figures("/proc/self/status", "VmHWM:").first * KIB;
}
