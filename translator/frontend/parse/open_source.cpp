#include "frontend/parse/open_source.h"

#include "frontend/parse/large_stack.h"

namespace avx2cuda::frontend {

llvm::Expected<std::shared_ptr<OpenSource>> OpenSource::open(const Request& request) {
  auto source = std::make_shared<OpenSource>();
  std::promise<std::string> outcome;
  std::future<std::string> problem = outcome.get_future();
  source->parser_ = std::thread([own = source.get(), request, said = std::move(outcome)]() mutable {
    const auto wait = [&](ParsedSource& parsed) {
      own->parsed_ = &parsed;
      said.set_value("");
      own->closing_.get_future().wait();
      return llvm::Error::success();
    };
    if (llvm::Error error = run_on_large_stack([&] { return parse(request, wait); }))
      said.set_value(llvm::toString(std::move(error)));
  });
  if (const std::string text = problem.get(); !text.empty()) return llvm::createStringError(text);
  return source;
}

OpenSource::~OpenSource() {
  closing_.set_value();
  if (parser_.joinable()) parser_.join();
}

}  // namespace avx2cuda::frontend
