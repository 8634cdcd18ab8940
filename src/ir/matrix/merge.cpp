#include "ir/matrix/merge.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>

#include <climits>
#include <map>
#include <tuple>
#include <vector>

#include "ir/analysis/address/linear_form.h"
#include "ir/matrix/unfold.h"

namespace galvan::ir::matrix {
namespace {

using llvm::Instruction;
using llvm::Value;

/// Enough to order the tiles of one block, and few enough to see through the widening of an index.
constexpr unsigned address_bits = 32;

/// Steps along k: each adds to the result of the one before, which nothing else reads.
using Chain = llvm::SmallVector<Product*, 4>;
/// Chains that have their left factors in common, side by side.
using Row = std::vector<Chain>;

/// A product in the making. Its rows have their right factors in common.
struct Group {
  std::vector<Row> rows;
  /// The step that comes last.
  Product* last = nullptr;
  /// The place of the first instruction that needs one of the results.
  unsigned deadline = 0;
};

/// Steps can merge if they call the same declaration, and so have the same types, with the same precision.
using Kind = std::pair<const Value*, bool>;

Kind kind_of(const Product& step) {
  return {step.getCalledOperand(), step.allows_tf32()};
}

/// One factor of each step.
Elements factors_of(const Chain& chain, unsigned operand) {
  Elements elements;
  for (const Product* step : chain) elements.append(inserted_elements(*step->getArgOperand(operand)));
  return elements;
}

class Merger {
 public:
  Merger(llvm::Function& function, ShapeLimit limit) : limit_(limit), forms_(function.getDataLayout()) {
    for (const Instruction& instruction : llvm::instructions(function))
      places_.try_emplace(&instruction, places_.size());
  }

  std::vector<Group> plan(llvm::BasicBlock& block) {
    std::vector<Group> rows = join(
        find_chains(block), [](const Group& group) { return factors_of(group.rows[0][0], 0); },
        [&](Group& row, Group& next) {
          if (row.rows[0].size() * tile_side >= limit_(*row.last).columns) return false;
          row.rows[0].push_back(std::move(next.rows[0][0]));
          return true;
        });
    for (Group& row : rows) {
      llvm::sort(row.rows[0], [&](const Chain& x, const Chain& y) { return rank(x, 1) < rank(y, 1); });
    }
    std::vector<Group> groups = join(
        std::move(rows),
        [](const Group& group) {
          Elements factors;
          for (const Chain& chain : group.rows[0]) {
            factors.append(factors_of(chain, 1));
            factors.push_back(nullptr);
          }
          return factors;
        },
        [&](Group& group, Group& next) {
          if (group.rows.size() * tile_side >= limit_(*group.last).rows) return false;
          group.rows.push_back(std::move(next.rows[0]));
          return true;
        });
    for (Group& group : groups) {
      llvm::sort(group.rows, [&](const Row& x, const Row& y) { return rank(x[0], 0) < rank(y[0], 0); });
    }
    return groups;
  }

 private:
  unsigned place(const Value* value) const { return places_.lookup(value); }

  /// Kernels visit their tiles in any order. In that of their addresses, their loads can become one.
  std::tuple<std::int64_t, unsigned, unsigned> rank(const Chain& chain, unsigned operand) {
    Value* first = inserted_elements(*chain[0]->getArgOperand(operand))[0];
    auto* load = llvm::dyn_cast<llvm::LoadInst>(first);
    const std::uint64_t offset = load ? forms_.of(*load->getPointerOperand(), address_bits).constant : 0;
    return {offset, place(first), place(chain[0])};
  }

  unsigned first_need(const Instruction& value) const {
    unsigned first = UINT_MAX;
    for (const llvm::User* user : value.users()) {
      const auto* reader = llvm::cast<Instruction>(user);
      if (reader->getParent() != value.getParent() || llvm::isa<llvm::PHINode>(reader)) continue;
      first = std::min(first, is_carrier(*reader) ? first_need(*reader) : place(reader));
    }
    return first;
  }

  void sort_by_place(std::vector<Group>& groups) const {
    llvm::sort(groups, [&](const Group& x, const Group& y) { return place(x.last) < place(y.last); });
  }

  std::vector<Group> find_chains(llvm::BasicBlock& block) const {
    std::vector<Group> chains;
    llvm::DenseMap<const Value*, std::size_t> ending_in;
    for (Instruction& instruction : block) {
      auto* step = llvm::dyn_cast<Product>(&instruction);
      if (!step || step->shape() != Shape{}) continue;
      const Elements sums = inserted_elements(*step->c());
      const auto before = as_tile({sums[0], sums[1]});
      const auto open = before ? ending_in.find(before->matrix) : ending_in.end();
      const bool continues = open != ending_in.end() && sums[0]->hasOneUse() && sums[1]->hasOneUse() &&
                             kind_of(*chains[open->second].last) == kind_of(*step) &&
                             chains[open->second].rows[0][0].size() * tile_side < limit_(*step).depth;
      const std::size_t index = continues ? open->second : chains.size();
      if (!continues) chains.push_back({.rows = {Row(1)}});
      chains[index].rows[0][0].push_back(step);
      chains[index].last = step;
      ending_in[step] = index;
    }
    for (Group& chain : chains) chain.deadline = first_need(*chain.last);
    sort_by_place(chains);
    return chains;
  }

  /// Lets each group `absorb` later ones that have the same `factors`, for as long as its results can wait.
  std::vector<Group> join(std::vector<Group> parts, llvm::function_ref<Elements(const Group&)> factors,
                          llvm::function_ref<bool(Group&, Group&)> absorb) const {
    std::vector<Group> groups;
    std::map<std::pair<Kind, Elements>, std::size_t> open;
    for (Group& part : parts) {
      const auto [slot, is_new] = open.try_emplace({kind_of(*part.last), factors(part)});
      Group* earlier = is_new ? nullptr : &groups[slot->second];
      if (earlier && place(part.last) < earlier->deadline && absorb(*earlier, part)) {
        earlier->last = part.last;
        earlier->deadline = std::min(earlier->deadline, part.deadline);
      } else {
        slot->second = groups.size();
        groups.push_back(std::move(part));
      }
    }
    sort_by_place(groups);
    return groups;
  }

  ShapeLimit limit_;
  LinearForms forms_;
  llvm::DenseMap<const Value*, unsigned> places_;
};

Product* create_merged(llvm::IRBuilder<>& builder, const Group& group) {
  const Row& top = group.rows[0];
  const auto side = [](std::size_t tiles) { return static_cast<unsigned>(tiles * tile_side); };
  const Shape shape{side(group.rows.size()), side(top.size()), side(top[0].size())};
  Elements a;
  Elements b;
  Elements c;
  for (const Row& row : group.rows) {
    a.append(factors_of(row[0], 0));
    for (const Chain& chain : row) c.append(inserted_elements(*chain[0]->c()));
  }
  for (std::size_t k = 0; k < top[0].size(); ++k) {
    for (const Chain& chain : top) b.append(inserted_elements(*chain[k]->b()));
  }
  Value* left = from_elements(builder, {shape.rows, shape.depth, a[0]->getType()}, a);
  Value* right = from_elements(builder, {shape.depth, shape.columns, b[0]->getType()}, b);
  Value* sums = from_elements(builder, {shape.rows, shape.columns, c[0]->getType()}, c);
  return Product::create(builder, left, right, sums, group.last->allows_tf32());
}

/// Moves what carries `results` on, and stands in front of `place`, to just there.
void sink_carriers(llvm::ArrayRef<Value*> results, Instruction& place) {
  llvm::SmallSetVector<Instruction*, 8> early;
  const auto add_users = [&](Value* value) {
    for (llvm::User* user : value->users()) {
      auto* carrier = llvm::cast<Instruction>(user);
      if (is_carrier(*carrier) && carrier->getParent() == place.getParent() && carrier->comesBefore(&place))
        early.insert(carrier);
    }
  };
  for (Value* result : results) add_users(result);
  for (std::size_t next = 0; next < early.size(); ++next) add_users(early[next]);
  auto in_order = early.takeVector();
  llvm::sort(in_order, [](const Instruction* x, const Instruction* y) { return x->comesBefore(y); });
  for (Instruction* carrier : in_order) carrier->moveBefore(place.getIterator());
}

void merge(const Group& group) {
  if (group.rows.size() == 1 && group.rows[0].size() == 1 && group.rows[0][0].size() == 1) return;
  llvm::IRBuilder<> builder(group.last);
  const Elements results = extract_elements(builder, *create_merged(builder, group));
  llvm::ArrayRef<Value*> rest = results;
  for (const Row& row : group.rows) {
    for (const Chain& chain : row) {
      for (llvm::User* element : chain.back()->users())
        element->replaceAllUsesWith(rest[as_element(*element)->index]);
      rest = rest.drop_front(fragment_size);
    }
  }
  sink_carriers(results, *group.last);
  for (const Row& row : group.rows) {
    for (const Chain& chain : row) {
      for (Product* step : chain) {
        step->replaceAllUsesWith(llvm::PoisonValue::get(step->getType()));
        step->eraseFromParent();
      }
    }
  }
}

}  // namespace

void merge_products(llvm::Function& function, ShapeLimit limit) {
  if (!unfold_conversions(function)) return;
  Merger merger(function, limit);
  std::vector<Group> groups;
  for (llvm::BasicBlock& block : function) llvm::append_range(groups, merger.plan(block));
  for (const Group& group : groups) merge(group);
  remove_dead_elements(function);
}

}  // namespace galvan::ir::matrix
