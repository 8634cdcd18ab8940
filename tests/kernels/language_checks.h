#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/kernel_test.h"

namespace galvan::test {

/// Statements that one thread runs. In them, `EXPECT(value, components...)` states what a scalar or a vector
/// holds, `opaque(x)` is x but unknown to the compiler, and `memory` and `table` point to 256 bytes of device
/// and constant memory. The table holds the floats 0, 1, 2 and so on.
struct Statements {
  std::string_view declarations;
  std::string_view body;
  KernelOptions options;
};

/// The kernel only records each value beside the one expected. They are compared here.
inline void check_statements(const Executor& executor, const Statements& statements) {
  constexpr std::string_view recorder = R"(
    struct Recorder {
      device float* next;
      void add(float line, float actual, float expected) { *next++ = line, *next++ = actual, *next++ = expected; }
      template <typename T, typename... Expected>
      void operator()(int line, T value, Expected... expected) {
        static_assert(sizeof...(expected) == (is_vector_v<T> ? vec_elements<T>::value : 1), "wrong size");
        int i = 0;
        if constexpr (is_vector_v<T>) (add(line, value[i++], expected), ...); else add(line, value, expected...);
      }
    };
    #define EXPECT(...) record(__LINE__, __VA_ARGS__)
    #define opaque(x) hide(x, table[0] == 0)
    template <typename T> T hide(T x, bool always) { const T both[] = {T(), x}; return both[always]; }
  )";
  constexpr std::string_view head = R"(
    kernel void k(device float* records, device float* memory, constant float* table) {
      Recorder record{records};
      #line 1
  )";
  const std::string source =
      std::string(recorder).append(statements.declarations).append(head).append(statements.body) + "}";

  std::vector<float> records(3 * 256);
  std::vector<float> table(64);
  for (std::size_t i = 0; i < table.size(); ++i) table[i] = static_cast<float>(i);
  std::vector<float> memory(64);
  Kernel(executor, source, statements.options)({.threads = 1}, records, memory, table);

  ASSERT_NE(records[0], 0) << "nothing was recorded";
  for (std::size_t i = 0; records[i] != 0; i += 3) {
    EXPECT_EQ(records[i + 1], records[i + 2]) << "line " << records[i] << " of the body, record " << i / 3;
  }
}

}  // namespace galvan::test
