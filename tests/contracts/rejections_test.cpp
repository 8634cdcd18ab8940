#include <gtest/gtest.h>

#include <functional>

#include "galvan/kernel.h"
#include "support/expectations.h"

namespace galvan {
namespace {

using test::fails;

template <typename List, typename... Items>
constexpr bool takes = requires(Items... items) { List{items...}; };

static_assert(takes<ListOf<Operand, 2>, Operand, Operand>);
static_assert(!takes<ListOf<Operand, 2>, Operand>);
static_assert(!takes<ListOf<Operand, 2>, Operand, Operand, Operand>);
static_assert(!takes<ListOf<Input, 2>, Array>);
static_assert(!takes<ListOf<Output, 1>>);

Contract<> valid_contract() {
  return {.name = "mix",
          .inputs = {{"a", AnyFloat{}}, {"b", DType::int32}},
          .outputs = {{"out", DTypeOf{"T"}}},
          .templates = {{"T"}, {"N", TemplateKind::integer}, {"B", TemplateKind::boolean}},
          .body = {"out[0] = T(a[0]);", "mix.metal", 7}};
}

void expect_invalid(const std::function<void(Contract<>&)>& spoil, std::string_view message) {
  Contract<> contract = valid_contract();
  spoil(contract);
  EXPECT_TRUE(fails([&] { const Kernel<> kernel(contract); }, ErrorKind::invalid_kernel,
                    {"mix.metal:7: error: invalid kernel", message}));
}

TEST(Creation, RejectsWhatIsEmpty) {
  expect_invalid([](auto& c) { c.name = ""; }, "its name is empty");
  expect_invalid([](auto& c) { c.body.text = " \n"; }, "its body is empty");
  expect_invalid([](auto& c) { c.outputs.clear(); }, "at least one output");
  expect_invalid([](auto& c) { c.inputs[1].name = ""; }, "the name '' of input 1 is empty");
  expect_invalid([](auto& c) { c.outputs[0].name = ""; }, "the name '' of output 0 is empty");
  expect_invalid([](auto& c) { c.templates[2].name = ""; }, "the name '' of template parameter 2 is empty");
}

TEST(Creation, RejectsRepeatedNames) {
  expect_invalid([](auto& c) { c.inputs[1].name = "a"; }, "'a' of input 1 repeats that of input 0");
  expect_invalid([](auto& c) { c.outputs[0].name = "b"; }, "'b' of output 0 repeats that of input 1");
  expect_invalid([](auto& c) { c.templates[1].name = "T"; }, "repeats that of template parameter 0");
  expect_invalid([](auto& c) { c.open_templates = true; }, "open templates, so it cannot declare any");
}

TEST(Creation, RejectsNamesThatWouldAddToTheSource) {
  for (const char* name : {"a) {} void f(int b", "a\n#define b", "a/*", "a\"", "a\\"}) {
    expect_invalid([&](auto& c) { c.name = name; }, "only letters, digits and underscores");
    expect_invalid([&](auto& c) { c.inputs[0].name = name; }, "of input 0 is not an identifier");
    expect_invalid([&](auto& c) { c.outputs[0].name = name; }, "of output 0 is not an identifier");
    expect_invalid([&](auto& c) { c.templates[1].name = name; },
                   "of template parameter 1 is not an identifier");
  }
}

TEST(Creation, RejectsReservedNames) {
  expect_invalid([](auto& c) { c.name = "a b"; }, "only letters, digits and underscores");
  expect_invalid([](auto& c) { c.inputs[0].name = "2x"; }, "'2x' of input 0 is not an identifier");
  expect_invalid([](auto& c) { c.inputs[0].name = "thread"; }, "'thread' of input 0 is a reserved word");
  expect_invalid([](auto& c) { c.inputs[0].name = "float16_t"; }, "is a reserved word");
  expect_invalid([](auto& c) { c.inputs[0].name = "__x"; }, "is a reserved word");
  expect_invalid([](auto& c) { c.outputs[0].name = "grid_size"; }, "is reserved for a thread attribute");
  expect_invalid([](auto& c) { c.outputs[0].name = "a_shape"; },
                 "is reserved for the shape of the input 'a'");
}

struct Attempt {
  Contract<> contract = valid_contract();
  std::vector<Layout> inputs = {{DType::float16, {8}}, {DType::int32, {8}}};
  LaunchOptions<> options = {.outputs = {{DType::float16, {8}}},
                             .templates = {{"B", true}, {"T", DType::float16}, {"N", 3}}};

  PreparedLaunch<> prepare() const {
    return Kernel<>(contract).prepare(Device::open("cpu"), inputs, options);
  }
};

void expect_rejected(const std::function<void(Attempt&)>& spoil, std::string_view message) {
  Attempt attempt;
  spoil(attempt);
  EXPECT_TRUE(
      fails([&] { attempt.prepare(); }, ErrorKind::invalid_dispatch, {"cannot launch 'mix': ", message}));
}

TEST(Launch, RejectsWrongCounts) {
  expect_rejected([](auto& a) { a.inputs.pop_back(); }, "expected 2 inputs, found 1");
  expect_rejected([](auto& a) { a.options.outputs.clear(); }, "expected 1 output, found 0");
}

TEST(Launch, RejectsWrongTemplateArguments) {
  expect_rejected([](auto& a) { a.options.templates.pop_back(); },
                  "expected 3 template arguments [T, N, B], found 2 [B, T]");
  expect_rejected([](auto& a) { a.options.templates[2].name = "M"; },
                  "template argument 'N' is missing: expected [T, N, B], found [B, T, M]");
  expect_rejected([](auto& a) { a.options.templates[2].name = "T"; }, "template argument 'T' is given twice");
  expect_rejected([](auto& a) { a.options.templates[0].value = 1; }, "'B': expected a bool, found the int 1");
  expect_rejected([](auto& a) { a.options.templates[1].value = false; },
                  "'T': expected a dtype, found the bool false");
  expect_rejected([](auto& a) { a.options.templates[2].value = DType::int8; },
                  "'N': expected an int, found the dtype int8");
}

TEST(Launch, RejectsBadNamesOfOpenTemplates) {
  const auto named = [](const char* name) {
    return [=](Attempt& a) {
      a.contract.templates.clear();
      a.contract.open_templates = true;
      a.options.templates[0].name = name;
    };
  };
  expect_rejected(named("int"), "the name 'int' of a template argument is a reserved word");
  expect_rejected(named("T = int, class U"), "is not an identifier");
  expect_rejected(named("out"), "is also that of an input or output");
}

TEST(Launch, RejectsBrokenConstraints) {
  expect_rejected([](auto& a) { a.inputs[0].dtype = DType::uint8; },
                  "input 0 ('a'): expected float16, bfloat16 or float32, found uint8");
  expect_rejected([](auto& a) { a.inputs[1].dtype = DType::int64; },
                  "input 1 ('b'): expected int32, found int64");
  expect_rejected([](auto& a) { a.options.outputs[0].dtype = DType::float32; },
                  "output 0 ('out'): expected float16 (template argument 'T'), found float32");
  expect_rejected([](auto& a) { a.contract.inputs[1].dtype = DTypeOf{"U"}; },
                  "input 1 ('b') takes its dtype from 'U': expected a dtype template argument of that name, "
                  "found none");
  expect_rejected([](auto& a) { a.contract.outputs[0].dtype = DTypeOf{"N"}; },
                  "of that name, found the int 3");
}

TEST(Launch, RejectsWrongAliases) {
  expect_rejected([](auto& a) { a.options.outputs[0].alias = 2; },
                  "aliases input 2, but the kernel has 2 inputs");
  expect_rejected([](auto& a) { a.options.outputs[0].alias = 1; },
                  "output 0 ('out') aliases input 1 ('b'): expected float16 [8], found int32 [8]");
  expect_rejected(
      [](auto& a) {
        a.contract.outputs.push_back({"other"});
        a.options.outputs.assign(2, {DType::float16, {8}, 0});
      },
      "output 0 ('out') and output 1 ('other') both alias input 0 ('a')");
}

TEST(Launch, RejectsAShapeThatTheBodyCannotRead) {
  expect_rejected(
      [](auto& a) {
        a.contract.body.text += "// a_shape";
        a.inputs[0].shape = {1LL << 31};
      },
      "input 0 ('a'): the body reads its shape as 32-bit integers");
}

TEST(Launch, APreparedOneRejectsOtherArrays) {
  Attempt attempt;
  attempt.options.outputs[0].alias = 0;
  const PreparedLaunch<> launch = attempt.prepare();
  const Queue queue(Device::open("cpu"));
  const Array a(queue.device(), DType::float16, {8});
  const Array b(queue.device(), DType::int32, {8});
  EXPECT_TRUE(fails([&] { launch(queue, {a, Array(b.buffer(), {DType::int32, {8}, {0}})}); },
                    ErrorKind::invalid_dispatch,
                    {"input 1 ('b'): expected int32 [8], found int32 [8] with strides [0]"}));
  EXPECT_TRUE(fails([&] { launch(queue, {a, b}, {Array(queue.device(), DType::float16, {8})}); },
                    ErrorKind::invalid_dispatch,
                    {"output 0 ('out') aliases input 0 ('a'), but is other memory"}));
}

TEST(Arrays, MustLieInsideTheirBuffer) {
  const Buffer buffer(Device::open("cpu"), 16);
  const auto refused = [&](const Layout& layout, std::size_t offset, std::string_view message) {
    return fails([&] { const Array array(buffer, layout, offset); }, ErrorKind::invalid_argument, {message});
  };
  EXPECT_TRUE(refused({DType::int32, {4}}, 1, "at offset 1 does not fit a buffer of 4 elements"));
  EXPECT_TRUE(refused({DType::int32, {4}, {-1}}, 2, "with strides [-1] at offset 2 does not fit"));
  EXPECT_TRUE(refused({DType::int32, {2, 2}, {1}}, 0, "needs 2 strides, not 1"));
  EXPECT_TRUE(refused({DType::int32, {1LL << 32, 1LL << 32}}, 0, "is too large"));
}

}  // namespace
}  // namespace galvan
