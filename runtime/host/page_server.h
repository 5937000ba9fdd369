// Runs kernels that fetch host memory on demand, and serves them: see <avx2cuda/detail/paging.h>.
#pragma once

#include <functional>
#include <optional>

#include "host/buffer.h"
#include "host/host_services.h"

namespace avx2cuda::detail {

class PageServer {
 public:
  explicit PageServer(Backend& backend)
      : backend_(backend),
        mailbox_(backend, Space::Pinned),
        cache_(backend, Space::Device),
        mirrors_(backend, Space::Device) {}

  // Launches the whole function, or the queue's one step, and waits for it.
  void run(const Call& call, LaunchRequest request, HostServices& services);
  // Of the last run.
  bool has_hit_watched() const { return has_hit_watched_; }

 private:
  bool is_watched(Range bytes) const;
  PageCache empty_cache();
  void upload_mirrors(PageCache& cache);
  PageMailbox& mailbox() const { return *reinterpret_cast<PageMailbox*>(mailbox_.data()); }
  void launch_and_serve(const LaunchRequest& request);
  void serve_until(const std::function<bool()>& is_over);
  void serve();
  PageMailbox::Answer copy_page(Address address);

  Backend& backend_;
  Buffer mailbox_;
  Buffer cache_;
  Buffer mirrors_;
  const Call* call_ = nullptr;
  HostServices* services_ = nullptr;
  Failure refusal_;  // of a request
  bool has_hit_watched_ = false;
  std::optional<Address> stray_address_;  // that the kernel has stopped at
};

}  // namespace avx2cuda::detail
