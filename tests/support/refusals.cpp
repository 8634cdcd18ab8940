#include "support/refusals.h"

#include <algorithm>
#include <atomic>
#include <iostream>
#include <string_view>

namespace galvan::test {
namespace {

std::atomic<std::size_t> refused_tests = 0;

std::size_t tests_passed_on_webgpu() {
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  std::size_t count = 0;
  for (int index = 0; index < all.total_test_suite_count(); ++index) {
    const testing::TestSuite& suite = *all.GetTestSuite(index);
    for (int member = 0; member < suite.total_test_count(); ++member) {
      const testing::TestInfo& test = *suite.GetTestInfo(member);
      if (test.should_run() && test.result()->Passed() &&
          std::string_view(test.name()).ends_with("/WebGPU")) {
        ++count;
      }
    }
  }
  return count;
}

}  // namespace

bool is_refusal(const Error& error) {
  return error.kind() == ErrorKind::unsupported &&
         std::ranges::any_of(error.diagnostics(), [](const Diagnostic& diagnostic) {
           return diagnostic.location.line != 0 && diagnostic.message.find("WebGPU") != std::string::npos;
         });
}

void skip_as_refused(const Error& error) {
  ++refused_tests;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  std::cout << test.test_suite_name() << '.' << test.name() << " is refused: " << error.what() << '\n';
  [] { GTEST_SKIP(); }();
  // GoogleTest takes this exception to mean that the result has been reported.
  throw testing::AssertionException({testing::TestPartResult::kSkip, nullptr, 0, ""});
}

testing::AssertionResult enough_are_right(std::size_t right, std::size_t refused) {
  return testing::AssertionResult(right >= 9 * refused) << "over a tenth were refused";
}

void RefusalCount::TearDown() {
  const std::size_t right = tests_passed_on_webgpu();
  if (right + refused_tests == 0) return;
  std::cout << "WebGPU: " << right << " tests passed, and " << refused_tests << " were refused\n";
  EXPECT_TRUE(enough_are_right(right, refused_tests));
}

}  // namespace galvan::test
