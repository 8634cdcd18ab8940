#pragma once

#include <string>

namespace galvan {

/// A vendor's library, opened at run time. It is never unloaded, because its threads may outlive us.
/// A missing library or function is a `device_unavailable` error that gives the loader's reason.
class SharedLibrary {
 public:
  explicit SharedLibrary(std::string name);

  /// Whether the process has this library already.
  static bool is_loaded(const char* name);

  template <typename Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

  template <typename Function>
  void bind(Function*& pointer, const char* name) const {
    pointer = function<Function>(name);
  }

 private:
  void* symbol(const char* name) const;

  std::string name_;
  void* handle_;
};

}  // namespace galvan
