#include "core/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "core/shapes.h"

namespace frieze {
namespace {

namespace fs = std::filesystem;

// The folders of this process's cgroup and of those above it, whose limits all hold. In a container
// only the topmost may be there. Version 1 has a tree for each controller.
std::vector<fs::path> Cgroups(const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream list("/proc/self/cgroup");
  for (std::string number, controllers, path;
       getline(list, number, ':') && getline(list, controllers, ':') && getline(list, path);) {
    if (!controllers.empty() &&
        ("," + controllers + ",").find("," + controller + ",") == path.npos) {
      continue;
    }
    folders.push_back(fs::path("/sys/fs/cgroup") / (controllers.empty() ? "" : controller));
    for (const fs::path& name : fs::path(path).relative_path()) {
      folders.push_back(folders.back() / name);
    }
  }
  return folders;
}

}  // namespace

int AvailableProcessors() {
  static const int kCount = [] {
    cpu_set_t allowed;  // To the main thread, since the one that asks first may be pinned.
    int64_t count = sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : std::thread::hardware_concurrency();
    for (const fs::path& cgroup : Cgroups("cpu")) {
      int64_t quota = 0, period = 0;
      if (!(std::ifstream(cgroup / "cpu.max") >> quota >> period)) {
        std::ifstream(cgroup / "cpu.cfs_quota_us") >> quota;
        std::ifstream(cgroup / "cpu.cfs_period_us") >> period;
      }
      if (quota > 0 && period > 0) count = std::min(count, DivideUp(quota, period));
    }
    return std::max<int>(1, count);
  }();
  return kCount;
}

size_t AvailableMemory() {
  static const size_t kBytes = [] {
    size_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    for (const fs::path& cgroup : Cgroups("memory")) {
      for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
        if (size_t limit = 0; std::ifstream(cgroup / name) >> limit) bytes = std::min(bytes, limit);
      }
    }
    return bytes;
  }();
  return kBytes;
}

}  // namespace frieze
