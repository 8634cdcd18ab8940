#include "generated/tiled/tile_memory.h"

#include <algorithm>

namespace galvan::test::tiled {
namespace {

constexpr unsigned alignment = 16;

}  // namespace

TileMemory::TileMemory(Draft& draft) : draft_(draft), is_pooled_(draft.has("one-variable", 55)) {}

std::string TileMemory::allocate(const Scalar& type, unsigned count) {
  const std::string name = draft_.new_name("tile");
  if (!is_pooled_) {
    declare(name, type, count);
    return name;
  }
  draft_.line("threadgroup ", type.name, "* ", name, " = (threadgroup ", type.name, "*)(pool + ", used_,
              ");");
  used_ += (count * type.size() + alignment - 1) / alignment * alignment;
  most_used_ = std::max(most_used_, used_);
  return name;
}

void TileMemory::finish() {
  if (most_used_ != 0) declare("pool", {"uchar", "b"}, most_used_ + draft_.random.pick({0, 0, 16, 2048}));
}

void TileMemory::declare(const std::string& name, const Scalar& type, unsigned count) {
  if (draft_.has("threadgroup-parameter", 35)) {
    const unsigned whole = (count + alignment - 1) / alignment * alignment;
    draft_.add_parameter(join("threadgroup ", type.name, "* ", name),
                         {"threadgroup", name, type.element, whole});
  } else {
    draft_.declare(join("alignas(16) threadgroup ", type.name, ' ', name, '[', count, "];"));
  }
}

}  // namespace galvan::test::tiled
