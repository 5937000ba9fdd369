#include "host/fixture.h"

#include <cstring>

namespace host_test {

std::shared_ptr<void> allocate(Kind kind, std::size_t bytes) {
  if (kind == Kind::Pinned) return {avx2cuda_alloc(bytes), avx2cuda_free};
  if (kind == Kind::Device) return {avx2cuda_device_alloc(bytes), avx2cuda_device_free};
  const std::size_t mapped = ((bytes + kPage - 1) / kPage * kPage) + kPage;
  auto* pages = static_cast<Byte*>(mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (pages == MAP_FAILED || mprotect(pages + mapped - kPage, kPage, PROT_NONE) != 0) {
    throw std::bad_alloc();
  }
  return {pages + mapped - kPage - bytes, [=](void*) { munmap(pages, mapped); }};
}

void fill_randomly(void* memory, std::size_t bytes, std::uint64_t seed) {
  auto* next = static_cast<Byte*>(memory);
  for (std::size_t at = 0; at < bytes; at += 4) {
    seed = (seed * 6364136223846793005) + 1442695040888963407;
    const auto word = static_cast<Word>(seed >> 32);
    std::memcpy(next + at, &word, bytes - at < 4 ? bytes - at : 4);
  }
}

std::vector<Word> sums_of(const std::vector<Word>& a, const std::vector<Word>& b) {
  std::vector<Word> sums = a;
  const Word* addend = b.data();
  for (Word& sum : sums) sum += *addend++;
  return sums;
}

void HostTest::SetUp() {
  if (avx2cuda_backend_available(backend()) == 0) GTEST_SKIP() << "no GPU";
  const auto record = [](const avx2cuda_error* error, void* self) {
    auto& test = *static_cast<HostTest*>(self);
    const std::lock_guard lock(test.mutex_);
    test.errors_.push_back({error->status, error->function, error->argument, error->cause});
  };
  avx2cuda_set_error_handler(record, this);
}

void HostTest::TearDown() {
  for (const Error& error : errors_) {
    ADD_FAILURE() << error.function << ": '" << error.argument << "': " << error.cause;
  }
  avx2cuda_set_error_handler(nullptr, nullptr);
  avx2cuda_set_memory_limit(0);
}

void HostTest::expect_error(avx2cuda_status status, const std::string& argument,
                            const std::string& cause) {
  ASSERT_EQ(errors_.size(), 1U) << "expected an error that says: " << cause;
  EXPECT_EQ(errors_[0].status, status);
  EXPECT_EQ(errors_[0].argument, argument);
  EXPECT_THAT(errors_[0].cause, testing::HasSubstr(cause));
  errors_.clear();
}

}  // namespace host_test
