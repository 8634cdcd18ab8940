#include <functional>
#include <optional>
#include <string>

#include "galvan/builder.h"
#include "support/expectations.h"

namespace galvan::test {
namespace {

namespace kb = builder;
using kb::f32, kb::i32, kb::u32;
using kb::KernelBody, kb::Reference, kb::Space, kb::Type, kb::Value;

/// A kernel that is being built, with some values to make mistakes with.
struct Scene {
  KernelBody& k;
  Value in = k.input("in", f32);
  Value out = k.output("out", f32);
  Value cells = k.output("cells", Type::atomic(f32));
  Value x = k.scalar("x", f32);
  Value n = k.scalar("n", u32);
  Value pair = k.constant(Type::vector(f32, 2), 1);
  Reference count = k.variable("count", i32, 0);
  Reference sum = k.variable("sum", f32, 0);
};

/// The error must be reported for the line of this call.
void expect_error(const std::function<void(Scene&)>& mistake, std::string_view message,
                  kb::Location at = kb::Location::current()) {
  const auto build = [&] {
    kb::Module().kernel("k", 32, [&](KernelBody& k) {
      Scene scene{k};
      mistake(scene);
    });
  };
  const std::string place = "errors_test.cpp:" + std::to_string(at.line()) + ":";
  EXPECT_TRUE(fails(build, ErrorKind::invalid_argument, {place, message}));
}

TEST(BuilderErrors, Operands) {
  expect_error([](Scene& s) { s.x + s.n; }, "the operands of '+' are float and uint");
  expect_error([](Scene& s) { s.x % 2; }, "an operand of '%' must be an integer, not float");
  expect_error([](Scene& s) { s.n * 0.5; }, "0.5");
  expect_error([](Scene& s) { s.n + -1; }, "-1");
  expect_error([](Scene& s) { s.in * 2; }, "must be a scalar or a vector, not device const float*");
  expect_error([](Scene& s) { exp(s.n); }, "an operand of 'exp' must be half or float, not uint");
  expect_error([](Scene& s) { exp(cast(kb::bf16, s.x)); }, "not bfloat");
  expect_error([](Scene&) { kb::exp(1.0); }, "a C++ number has no type");
  expect_error([](Scene& s) { dot(s.x, s.x); }, "must be a vector");
  expect_error([](Scene& s) { cast(f32, s.pair); }, "cannot cast float2 to float");
  expect_error([](Scene& s) { bit_cast(kb::f16, s.x); }, "their sizes differ");
  expect_error([](Scene& s) { select(s.n, s.x, 0); }, "the condition must be bool, not uint");
  expect_error([](Scene& s) { swizzle(s.pair, "xz"); }, "float2 has no components 'xz'");
  expect_error([](Scene& s) { kb::make_vector({s.pair, s.pair, 1}); }, "at most 4 components");
  expect_error([](Scene& s) { kb::make_vector({s.n, s.x}); }, "must be float, not uint");
  expect_error([](Scene& s) { simd_sum(cast(kb::u64, s.n)); }, "of 32 bits or fewer");
}

TEST(BuilderErrors, Memory) {
  expect_error([](Scene& s) { s.in[0] = 1; }, "cannot write through device const float*");
  expect_error([](Scene& s) { s.out[0] = s.n; }, "the stored value must be float, not uint");
  expect_error([](Scene& s) { s.sum = s.count; }, "the stored value must be float, not int");
  expect_error([](Scene& s) { s.out[s.x]; }, "an index must be an integer, not float");
  expect_error([](Scene& s) { s.x[0]; }, "must be a pointer");
  expect_error([](Scene& s) { s.cells[0] += 1; }, "not metal::atomic_float");
  expect_error([](Scene& s) { atomic_fetch_add(s.out[0], 1); }, "must be atomic, not float");
  expect_error([](Scene& s) { atomic_fetch_or(s.cells[0], 1); }, "must be an integer");
  expect_error([](Scene& s) { atomic_compare_exchange_weak(s.cells[0], s.count, 1); }, "not int");
  expect_error([](Scene& s) { simdgroup_load(s.k.array("a", f32, 64), 8); }, "not thread float*");
  expect_error([](Scene& s) { simdgroup_store(s.x, s.out, 8); }, "must be metal::simdgroup_float8x8");
  expect_error([](Scene& s) { s.k.output("m", Type::matrix(f32)); }, "device memory cannot hold");
  expect_error([](Scene& s) { s.k.threadgroup_array("a", f32, 8193); }, "the limit is 32768");
  expect_error([](Scene& s) { s.k.input("z", DType::complex64); }, "Metal has no complex64");
  expect_error([](Scene& s) { s.k.array("a", f32, 0); }, "at least one element");
}

TEST(BuilderErrors, Statements) {
  expect_error([](Scene& s) { s.k.if_(s.n, {}); }, "the condition must be bool, not uint");
  expect_error([](Scene& s) { s.k.break_(); }, "'break' is not inside a loop or a switch");
  expect_error([](Scene& s) { s.k.switch_(s.n, {}, [&] { s.k.continue_(); }); }, "not inside a loop");
  expect_error([](Scene& s) { s.k.switch_(s.n, {{{1, 2}, {}}, {{2}, {}}}); }, "two cases for 2u");
  expect_error([](Scene& s) { s.k.for_("i", s.count, s.n, {}); }, "the end must be int, not uint");
  expect_error([](Scene& s) { s.k.for_("i", s.count, 0, -1, {}); }, "the step must be above zero");
  expect_error([](Scene& s) { s.k.return_(s.x); }, "the result must be void, not float");
  expect_error([](Scene& s) { s.k.let("a b", s.x); }, "'a b' is not a name");
  expect_error([](Scene& s) { s.k.builtin(kb::Builtin::thread_index_in_simdgroup, 1); }, "no axis 1");
  expect_error([](Scene& s) { s.k.if_(true, [&] { s.x = -s.x; }), -s.x; }, "after its block has ended");
}

TEST(BuilderErrors, NamesThatWouldAddToTheSource) {
  for (const char* name : {"a; int b", "a\n#define b", "a/*"}) {
    expect_error([&](Scene& s) { s.k.input(name, f32); }, "is not a name");
    expect_error([&](Scene& s) { s.k.scalar(name, f32); }, "is not a name");
    expect_error([&](Scene& s) { s.k.variable(name, f32, 0); }, "is not a name");
    expect_error([&](Scene&) { kb::Module().kernel(name, 1, [](auto&) {}); }, "is not a name");
    expect_error([&](Scene&) { kb::Module().helper(name, f32, [](auto&) {}); }, "is not a name");
  }
}

TEST(BuilderErrors, Modules) {
  kb::Module module;
  std::optional<Value> leaked;
  const kb::Helper twice = module.helper("twice", f32, [&](kb::HelperBody& f) {
    leaked = f.parameter("x", f32);
    f.return_(*leaked * 2);
  });
  const std::string before = module.source();

  expect_error([&](Scene& s) { s.k.call(twice, {}); }, "'twice' takes 1 arguments, not 0");
  expect_error([&](Scene& s) { s.k.call(twice, {s.n}); }, "'x' of 'twice' must be float, not uint");
  expect_error([&](Scene& s) { s.x + *leaked; }, "a value of 'twice' is used in 'k'");
  expect_error([&](Scene&) { -*leaked; }, "'twice' is finished");
  expect_error([&](Scene&) { module.helper("f", f32, [](auto&) {}); }, "must end by returning float");
  expect_error([&](Scene&) { module.kernel("twice", 1, [](auto&) {}); }, "clashes");
  expect_error([&](Scene&) { module.kernel("half2", 1, [](auto&) {}); }, "reserves the name");
  expect_error([&](Scene&) { module.kernel("k", {64, 32}, [](auto&) {}); }, "1 to 1024 threads");
  const auto calls_twice = [&](KernelBody& k) { k.call(twice, {1}); };
  expect_error([&](Scene&) { kb::Module().kernel("k", 1, calls_twice); }, "in another module");
  EXPECT_EQ(module.source(), before);
}

TEST(BuilderErrors, Arguments) {
  const kb::EntryPoint entry = kb::Module().kernel("k", 1, [](KernelBody& k) {
    k.output("out", f32);
    k.shape("shape", 2);
  });
  const Buffer out(Device::open("cpu"), 4);
  const auto refuses = [&](const std::vector<kb::HostValue>& values, std::string_view message) {
    return fails([&] { entry.arguments(values); }, ErrorKind::invalid_dispatch, {"'k'", message});
  };
  EXPECT_TRUE(refuses({out}, "it takes 2 values, not 1"));
  EXPECT_TRUE(refuses({1, {2, 3}}, "'out' takes a buffer"));
  EXPECT_TRUE(refuses({out, 2}, "'shape' takes 2 numbers"));
  EXPECT_TRUE(refuses({out, {2, -3}}, "-3"));
}

}  // namespace
}  // namespace galvan::test
