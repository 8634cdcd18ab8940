#include "support/shared_library.h"

#include <dlfcn.h>

#include <utility>

#include "galvan/error.h"

namespace galvan {

SharedLibrary::SharedLibrary(std::string name)
    : name_(std::move(name)), handle_(dlopen(name_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw Error(ErrorKind::device_unavailable, dlerror());
}

bool SharedLibrary::is_loaded(const char* name) {
  return dlopen(name, RTLD_NOW | RTLD_NOLOAD) != nullptr;
}

void* SharedLibrary::symbol(const char* name) const {
  void* const address = dlsym(handle_, name);
  if (address == nullptr) {
    throw Error(ErrorKind::device_unavailable, name_ + " has no function " + name + "; it may be too old");
  }
  return address;
}

}  // namespace galvan
