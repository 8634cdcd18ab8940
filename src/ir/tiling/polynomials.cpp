#include "ir/tiling/polynomials.h"

#include <llvm/IR/Instructions.h>

#include <algorithm>

namespace galvan::ir::tiling {
namespace {

using llvm::Value;

constexpr unsigned bits = 32;
constexpr std::size_t most_terms = 64;
constexpr std::size_t most_atoms = 6;

void add_product(Polynomial& sum, const Polynomial& left, const Polynomial& right) {
  for (const auto& [first, first_factors] : left.terms) {
    for (const auto& [second, second_factors] : right.terms) {
      Polynomial::Product product;
      std::ranges::merge(first, second, std::back_inserter(product));
      Polynomial::Factors& factors = sum.terms.try_emplace(product, first_factors.size()).first->second;
      for (auto [factor, x, y] : llvm::zip(factors, first_factors, second_factors)) factor += x * y;
      if (llvm::all_of(factors, std::logical_not())) sum.terms.erase(product);
    }
  }
}

}  // namespace

Polynomial Polynomials::constant(std::uint32_t number) const {
  return {.terms = {{{}, Polynomial::Factors(threads_, number)}}};
}

std::optional<Polynomial> Polynomials::of(Value& value) {
  return width_of(value, loop_.getHeader()->getDataLayout()) >= bits ? of(forms_.of(value, bits))
                                                                     : std::nullopt;
}

std::optional<Polynomial> Polynomials::of(const LinearForm& form) {
  Polynomial sum;
  add_product(sum, constant(form.constant), constant(1));
  auto terms = form.terms;
  if (form.root) terms.push_back({form.root});
  for (const auto& [value, factor] : terms) {
    const auto [known, is_new] = terms_.try_emplace(value);
    if (is_new) known->second = of_term(*value);
    const auto& term = known->second;
    if (!term) return std::nullopt;
    if (value == form.root) sum.root = term->root;
    add_product(sum, *term, constant(factor));
  }
  return sum.terms.size() <= most_terms ? std::optional(sum) : std::nullopt;
}

std::optional<Polynomial> Polynomials::of_term(Value& value) {
  if (llvm::isa<llvm::Argument>(value)) return Polynomial{.root = &value};
  const bool is_integer = value.getType()->isIntegerTy();
  if (const auto numbers = is_integer ? values_.numbers_of(value) : std::vector<std::int64_t>();
      !numbers.empty())
    return Polynomial{.terms = {{{}, {numbers.begin(), numbers.end()}}}};
  auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
  if (!instruction) return std::nullopt;
  if (instruction->getOpcode() == llvm::Instruction::Mul) {
    const auto left = of(*instruction->getOperand(0));
    const auto right = left ? of(*instruction->getOperand(1)) : std::nullopt;
    if (left && right) {
      Polynomial product;
      add_product(product, *left, *right);
      if (llvm::all_of(product.terms, [](const auto& term) { return term.first.size() <= most_atoms; }))
        return product;
    }
  }
  auto* phi =
      instruction->getParent() == loop_.getHeader() ? llvm::dyn_cast<llvm::PHINode>(instruction) : nullptr;
  if (is_integer && flow_.is_shared(value) && (phi || !loop_.contains(instruction))) {
    atoms.push_back(&value);
    return Polynomial{
        .terms = {{{static_cast<unsigned>(atoms.size() - 1)}, Polynomial::Factors(threads_, 1)}}};
  }
  return phi ? of_induction(*phi) : std::nullopt;
}

std::optional<Polynomial> Polynomials::of_induction(llvm::PHINode& phi) {
  auto sum = of(*phi.getIncomingValueForBlock(loop_.getLoopPreheader()));
  if (!sum) return std::nullopt;
  const LinearForm own = forms_.of(phi, bits);
  LinearForm step = forms_.of(*phi.getIncomingValueForBlock(loop_.getHeader()), bits);
  const std::size_t count = step.terms.size();
  llvm::erase_if(step.terms,
                 [&](const LinearForm::Term& term) { return llvm::is_contained(own.terms, term); });
  const auto is_invariant = [&](const LinearForm::Term& term) { return loop_.isLoopInvariant(term.value); };
  if (std::exchange(step.root, nullptr) != own.root || count - step.terms.size() != own.terms.size() ||
      !llvm::all_of(step.terms, is_invariant))
    return std::nullopt;
  step.constant -= own.constant;
  const auto each = of(step);
  if (!each) return std::nullopt;
  add_product(*sum, *each, {.terms = {{{0}, Polynomial::Factors(threads_, 1)}}});
  return sum;
}

}  // namespace galvan::ir::tiling
