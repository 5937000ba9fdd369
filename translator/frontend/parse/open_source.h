// A source file whose syntax tree stays alive, so that other files can lower parts of it.
#pragma once

#include <future>
#include <thread>

#include "frontend/parse/parser.h"

namespace avx2cuda::frontend {

class OpenSource {
 public:
  static llvm::Expected<std::shared_ptr<OpenSource>> open(const Request& request);
  OpenSource() = default;
  OpenSource(const OpenSource&) = delete;
  OpenSource& operator=(const OpenSource&) = delete;
  ~OpenSource();

  [[nodiscard]] ParsedSource& parsed() const { return *parsed_; }

 private:
  ParsedSource* parsed_ = nullptr;
  // Clang's tree lives as long as the call that has parsed it, so that waits on its own thread.
  std::thread parser_;
  std::promise<void> closing_;
};

}  // namespace avx2cuda::frontend
