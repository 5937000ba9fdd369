#include "host/workspace.h"

#include <pthread.h>

#include <deque>
#include <mutex>
#include <vector>

namespace avx2cuda::detail {

struct Pool {
  Pool(Backend& owner, Context context)
      : backend(owner), context_id(context.id), crew(new Crew(owner, context)) {}

  Backend& backend;
  std::uint64_t context_id;
  Crew* crew;
  std::vector<std::unique_ptr<Workspace>> idle;
  std::size_t workspaces = 0;
};

namespace {

constinit std::mutex pools_mutex;

// Never destroyed: a call may come from a static destructor, after CUDA has shut down.
std::deque<Pool>& pools() {
  static auto& all = *new std::deque<Pool>;
  return all;
}

// A child process has none of its parent's threads, so it starts new pools.
[[gnu::constructor]] void watch_for_fork() {
  pthread_atfork([] { pools_mutex.lock(); }, [] { pools_mutex.unlock(); },
                 [] {
                   for (Pool& pool : pools()) pool.context_id = UINT64_MAX;
                   pools_mutex.unlock();
                 });
}

Pool& find_pool(Backend& backend, Context context) {
  const std::lock_guard lock(pools_mutex);
  for (Pool& pool : pools()) {
    if (&pool.backend == &backend && pool.context_id == context.id) return pool;
  }
  return pools().emplace_back(backend, context);
}

}  // namespace

Lease::Lease(Backend& backend) : pool_(find_pool(backend, backend.enter())) {
  const std::lock_guard lock(pools_mutex);
  if (pool_.idle.empty()) {
    pool_.idle.reserve(++pool_.workspaces);  // so that the destructor cannot throw
    workspace_ = std::make_unique<Workspace>(backend);
  } else {
    workspace_ = std::move(pool_.idle.back());
    pool_.idle.pop_back();
  }
}

Lease::~Lease() {
  const std::lock_guard lock(pools_mutex);
  pool_.idle.push_back(std::move(workspace_));
}

Crew& Lease::crew() const { return *pool_.crew; }

void trim_pool(Backend& backend, Context context) {
  Pool& pool = find_pool(backend, context);
  pool.crew->trim();
  const std::lock_guard lock(pools_mutex);
  pool.workspaces -= pool.idle.size();
  pool.idle.clear();
}

}  // namespace avx2cuda::detail
