// Preloaded into a node, this makes its reads, writes or syncs go wrong. faulty_disk.py switches a
// fault on with a symbolic link in $DISK_FAULTS, which points at the directory that it affects.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static bool applies(const char* fault, int descriptor) {
  char link[PATH_MAX], directory[PATH_MAX], file[PATH_MAX];
  snprintf(link, sizeof link, "%s/%s", getenv("DISK_FAULTS"), fault);
  const ssize_t length = readlink(link, directory, sizeof directory);
  if (length < 0) return false;
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return readlink(link, file, sizeof file) > length && file[length] == '/' &&
         memcmp(file, directory, length) == 0;
}

static bool gets_through(const char* stall, const char* failure, int descriptor) {
  while (applies(stall, descriptor)) usleep(5000);
  if (!applies(failure, descriptor)) return true;
  errno = EIO;
  return false;
}

ssize_t pwritev(int descriptor, const struct iovec* vectors, int count, off_t position) {
  if (!gets_through("stall-writes", "fail-writes", descriptor)) return -1;
  __typeof__(pwritev)* real = dlsym(RTLD_NEXT, "pwritev");
  return real(descriptor, vectors, count, position);
}

ssize_t pread(int descriptor, void* buffer, size_t length, off_t position) {
  while (applies("stall-reads", descriptor)) usleep(5000);
  __typeof__(pread)* real = dlsym(RTLD_NEXT, "pread");
  return real(descriptor, buffer, length, position);
}

int fdatasync(int descriptor) {
  if (!gets_through("stall-syncs", "fail-syncs", descriptor)) return -1;
  __typeof__(fdatasync)* real = dlsym(RTLD_NEXT, "fdatasync");
  return real(descriptor);
}
