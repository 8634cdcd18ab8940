#include "execution/gathering.h"

#include <llvm/ADT/ScopeExit.h>

#include <algorithm>

namespace galvan::metal_api {
namespace {

/// The device idles while they gather.
constexpr std::size_t most_launches = 8;

std::size_t offset_of(const Binding& binding) {
  return binding.extent.offset + binding.offset;
}

}  // namespace

bool Gathering::admits(std::span<const Parameter> parameters, std::span<const Binding> arguments) const {
  for (const Place& place : places_) {
    for (std::size_t position = 0; position < parameters.size(); ++position) {
      const Binding& argument = arguments[position];
      if (argument.extent.memory == place.memory && offset_of(argument) == place.offset &&
          (place.is_writable || parameters[position].is_writable))
        return false;
    }
  }
  return launches_.size() < most_launches;
}

void Gathering::add(BoundLaunch& launch, std::span<const Parameter> parameters,
                    std::span<const Binding> arguments) {
  launches_.push_back(&launch);
  for (std::size_t position = 0; position < parameters.size(); ++position) {
    if (const Binding& argument = arguments[position]; argument.extent.memory != nullptr)
      places_.push_back({argument.extent.memory, offset_of(argument), parameters[position].is_writable});
  }
}

bool Gathering::has(const BoundLaunch& launch) const {
  return std::ranges::find(launches_, &launch) != launches_.end();
}

void Gathering::start(const Queue& queue) {
  if (launches_.empty()) return;
  const llvm::scope_exit clear([&] {
    launches_.clear();
    places_.clear();
  });
  queue.dispatch_concurrently(launches_);
}

}  // namespace galvan::metal_api
