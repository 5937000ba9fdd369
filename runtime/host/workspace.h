// Everything that one call needs, pooled so that a repeated call allocates nothing.
#pragma once

#include <memory>

#include "host/call_heap.h"
#include "host/crew.h"
#include "host/decisions.h"
#include "host/device_inspector.h"
#include "host/guarded_step.h"
#include "host/page_server.h"
#include "host/residence.h"

namespace avx2cuda::detail {

struct Workspace {
  explicit Workspace(Backend& backend)
      : station(backend),
        page_server(backend),
        guarded_step(backend),
        inspector(backend),
        heap(backend),
        frame(backend, Space::Device),
        partials(backend, Space::Device),
        result(backend, Space::Pinned),
        fetched(backend, Space::Pinned) {}

  Decisions decisions;
  Placement placement;
  Station station;
  PageServer page_server;
  GuardedStep guarded_step;
  InspectionRunner inspector;
  CallHeap heap;
  Residence residence;
  Buffer frame;
  Buffer partials;
  Buffer result;
  Buffer fetched;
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
