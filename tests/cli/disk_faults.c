// Preloaded into the command. Each write to the cache gets half-way, and then meets what DISK_FAULT names.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_in_cache(int file) {
  char link[64];
  char path[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/cache/") != NULL;
}

ssize_t write(int file, const void* bytes, size_t size) {
  if (!is_in_cache(file)) return syscall(SYS_write, file, bytes, size);
  if (lseek(file, 0, SEEK_CUR) > 0) {
    errno = ENOSPC;
    return -1;
  }
  const ssize_t written = syscall(SYS_write, file, bytes, size / 2);
  if (strcmp(getenv("DISK_FAULT"), "kill") == 0) raise(SIGKILL);
  return written;
}
