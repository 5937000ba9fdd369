// Everything that one call needs, pooled so that a repeated call allocates nothing.
#pragma once

#include <memory>

#include "host/crew.h"

namespace avx2cuda::detail {

struct Workspace {
  explicit Workspace(Backend& backend)
      : station(backend), scratch(backend, Space::Device), result(backend, Space::Pinned) {}

  Survey survey;
  Placement placement;
  Station station;
  Buffer scratch;
  Buffer result;
};

struct Pool;

// Borrows a workspace of the current device.
class Lease {
 public:
  explicit Lease(Backend& backend);
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  Workspace& workspace() const { return *workspace_; }
  Crew& crew() const;

 private:
  Pool& pool_;
  std::unique_ptr<Workspace> workspace_;
};

// Frees the buffers that no call is using.
void trim_pool(Backend& backend, Context context);

}  // namespace avx2cuda::detail
