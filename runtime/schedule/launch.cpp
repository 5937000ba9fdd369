#include "schedule/launch.h"

#include <cstring>

namespace avx2cuda::detail {
namespace {

const std::uintptr_t* addresses_for(const Queue& queue, const LaunchRequest& request) {
  if (!request.addresses.empty()) return request.addresses.data();
  return queue.moved_roots.empty() ? nullptr : queue.moved_roots.data();
}

class QueueLauncher {
 public:
  QueueLauncher(const ErasedPort& port, const Queue& queue, const LaunchRequest& request,
                const void* arguments, const void* arguments_in_bodies)
      : port_(port),
        queue_(queue),
        request_(request),
        site_{.arguments = arguments,
              .arguments_in_bodies = arguments_in_bodies,
              .addresses = addresses_for(queue, request),
              .frame = request.frame,
              .result = request.result,
              .partials = request.partials,
              .stream = request.stream,
              .page_cache = request.page_cache,
              .windows = request.windows,
              .gate = request.gate} {}

  void launch() {
    if (queue_.verdict != Verdict::Parallel) {
      if (request_.part == Part::Everything && queue_.whole.run != nullptr) {
        site_.count = site_.end = 1;
        if (queue_.runs_on_device) port_.enqueue_schedule(site_, *request_.allocations);
        queue_.whole.run(queue_.whole_closure.data(), site_);
      }
    } else if (request_.part == Part::Everything) {
      for (const Step& step : queue_.steps) launch(step);
    } else {
      launch(queue_.steps[request_.step]);
    }
    if (request_.tally != nullptr)
      request_.tally->add_launches(site_.kernels, site_.kernels_in_blocks, site_.max_groups);
  }

 private:
  void launch(const Step& step) {
    if (!step.launches) return;
    site_.count = step.count;
    site_.room = step.room;
    site_.finish = request_.part != Part::Chunk;
    if (request_.part == Part::Chunk) return run(step, request_.iterations);
    if (request_.part == Part::Finish) return run(step, {});
    switch (step.order.kind) {
      case Order::Kind::AtOnce:
        return run(step, {0, step.count});
      case Order::Kind::RowByRow:
        for (std::int64_t row = 0; row < step.count; ++row) run(step, {row, row + 1});
        return;
      case Order::Kind::ColumnsBackwards:
        for (int launch = LaunchSite::kMostNoted; launch-- > 0;) {
          const std::int64_t band = step.order.bands[launch];
          for (std::int64_t end = step.order.columns[launch]; end > 0; end -= band)
            run(step, {0, step.count}, {std::max<std::int64_t>(end - band, 0), end}, launch);
        }
    }
  }

  void run(const Step& step, Range rows, Range columns = {0, INT64_MAX}, int only_launch = -1) {
    site_.launches = 0;
    site_.only_launch = only_launch;
    site_.begin = rows.begin;
    site_.end = rows.end;
    site_.inner_begin = columns.begin;
    site_.inner_end = columns.end;
    step.run(queue_.closures.data() + step.closure, site_);
  }

  const ErasedPort& port_;
  const Queue& queue_;
  const LaunchRequest& request_;
  LaunchSite site_;
};

void launch_with(const ErasedPort& port, const void* arguments, const Queue& queue,
                 const LaunchRequest& request) {
  const auto launch = [&](const void* in_bodies) {
    QueueLauncher(port, queue, request, arguments, in_bodies).launch();
  };
  if (queue.argument_store == nullptr) return launch(arguments);
  queue.argument_store(arguments, request.stream, launch);
}

}  // namespace

void Tally::add_launches(std::int64_t count, std::int64_t in_blocks, std::int64_t groups) {
  launches += count;
  launches_in_blocks += in_blocks;
  std::int64_t known = max_groups;
  while (known < groups && !max_groups.compare_exchange_weak(known, groups)) {
  }
}

void launch_queue(const ErasedPort& port, const void* arguments, const Queue& queue,
                  const LaunchRequest& request) {
  if (request.addresses.empty() || port.with_copy == nullptr)
    return launch_with(port, arguments, queue, request);
  port.with_copy(arguments, [&](void* moved) {
    for (std::size_t index = 0; index < queue.roots.size(); ++index) {
      if (const std::int64_t slot = queue.roots[index].slot; slot >= 0)
        std::memcpy(static_cast<std::byte*>(moved) + slot, &request.addresses[index],
                    sizeof(void*));
    }
    launch_with(port, moved, queue, request);
  });
}

}  // namespace avx2cuda::detail
