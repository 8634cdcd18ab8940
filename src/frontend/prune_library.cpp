#include "frontend/prune_library.h"

#include <clang/Basic/IdentifierTable.h>
#include <clang/Lex/Token.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

#include "frontend/token_ranges.h"

namespace galvan::frontend {
namespace {

using clang::IdentifierInfo;
using clang::Token;
namespace tok = clang::tok;

/// A declaration at namespace scope, or a namespace's opening or closing, or a pragma.
struct Item {
  Tokens tokens;
  /// The one name without which it is of no use. Null if there is none such.
  const IdentifierInfo* name = nullptr;
  bool is_needed = false;
};

/// In `operator*(matrix<T> a, ...)`, that is `matrix`: nothing calls the operator without it. `tokens` start
/// after the keyword.
const IdentifierInfo* operand_template(Tokens tokens) {
  const bool has_one = tokens.size() > 3 && tokens[1].is(tok::l_paren) && tokens[2].is(tok::identifier) &&
                       tokens[3].is(tok::less);
  return has_one ? tokens[2].getIdentifierInfo() : nullptr;
}

/// The declared name is the last identifier outside brackets before the parameters, value, bases or body.
Item read_declaration(Tokens tokens) {
  Item item;
  bool in_head = true;
  bool is_function = false;
  bool is_type_or_template = false;
  bool has_one_name = true;
  int angles = 0;
  std::size_t length = 0;
  while (length < tokens.size()) {
    const Token& token = tokens[length];
    const bool follows_name = length != 0 && tokens[length - 1].is(tok::identifier);
    length += step_length(tokens.drop_front(length));
    if (token.is(tok::semi) || (token.is(tok::l_brace) && is_function)) break;
    if (in_head && token.is(tok::less)) ++angles;
    if (in_head && token.isOneOf(tok::greater, tok::greatergreater)) angles -= token.is(tok::greater) ? 1 : 2;
    if (angles != 0) continue;
    is_type_or_template |= token.isOneOf(tok::kw_using, tok::kw_struct, tok::kw_class, tok::kw_template);
    // After the head of one of those, a comma is among template arguments or bases.
    const bool starts_another = token.is(tok::comma) && (in_head || !is_type_or_template);
    const bool is_unscoped_enum =
        token.is(tok::kw_enum) && length < tokens.size() && tokens[length].isNot(tok::kw_class);
    if (starts_another || is_unscoped_enum || token.is(tok::kw_namespace)) has_one_name = false;
    if (!in_head) continue;
    if (token.is(tok::identifier)) item.name = token.getIdentifierInfo();
    if (token.is(tok::kw_operator)) item.name = operand_template(tokens.drop_front(length));
    is_function = token.is(tok::kw_operator) || (token.is(tok::l_paren) && follows_name);
    in_head = !is_function && !token.isOneOf(tok::equal, tok::colon, tok::l_brace);
  }
  item.tokens = tokens.take_front(length);
  if (!has_one_name) item.name = nullptr;
  return item;
}

Item read_item(Tokens tokens) {
  if (tokens.front().isAnnotation() || tokens.front().is(tok::r_brace)) return {tokens.take_front()};
  const Tokens head =
      tokens.take_until([](const Token& token) { return token.isOneOf(tok::l_brace, tok::semi); });
  const bool opens_scope =
      llvm::any_of(head.take_front(2), [](const Token& token) { return token.is(tok::kw_namespace); }) ||
      (head.size() == 2 && head.front().is(tok::kw_extern));
  return opens_scope ? Item{tokens.take_front(head.size() + 1)} : read_declaration(tokens);
}

}  // namespace

void prune_library(std::vector<Token>& tokens) {
  Tokens library = Tokens(tokens).take_until(
      [](const Token& token) { return name_of(token) == llvm::StringRef(end_of_library); });
  const Tokens source = Tokens(tokens).drop_front(library.size() + 1);
  std::vector<Item> items;
  for (; !library.empty(); library = library.drop_front(items.back().tokens.size()))
    items.push_back(read_item(library));

  llvm::DenseMap<const IdentifierInfo*, llvm::SmallVector<Item*>> unmentioned;
  std::vector<Tokens> to_search = {source};
  const auto need = [&](Item* item) {
    item->is_needed = true;
    to_search.push_back(item->tokens);
  };
  for (Item& item : items) item.name ? unmentioned[item.name].push_back(&item) : need(&item);
  while (!to_search.empty()) {
    const Tokens text = to_search.back();
    to_search.pop_back();
    for (const Token& token : text) {
      // A loop pragma keeps its argument to itself.
      if (token.is(tok::annot_pragma_loop_hint)) {
        to_search.push_back(static_cast<const clang::PragmaLoopHintInfo*>(token.getAnnotationValue())->Toks);
      }
      const auto found =
          token.is(tok::identifier) ? unmentioned.find(token.getIdentifierInfo()) : unmentioned.end();
      if (found == unmentioned.end()) continue;
      llvm::for_each(found->second, need);
      unmentioned.erase(found);
    }
  }

  std::vector<Token> kept;
  for (const Item& item : items) {
    if (item.is_needed) llvm::append_range(kept, item.tokens);
  }
  llvm::append_range(kept, source);
  tokens = std::move(kept);
}

}  // namespace galvan::frontend
