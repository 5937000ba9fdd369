#include "schedule/launch.h"

#include <cstring>

namespace avx2cuda::detail {
namespace {

class QueueLauncher {
 public:
  QueueLauncher(const Queue& queue, const LaunchRequest& request, const void* arguments,
                const void* arguments_in_bodies)
      : queue_(queue),
        request_(request),
        site_{.arguments = arguments,
              .arguments_in_bodies = arguments_in_bodies,
              .addresses = request.addresses.empty() ? nullptr : request.addresses.data(),
              .frame = request.frame,
              .result = request.result,
              .partials = request.partials,
              .stream = request.stream} {}

  void launch() {
    if (queue_.verdict != Verdict::Parallel) {
      if (request_.part == Part::Everything && queue_.whole.run != nullptr) {
        site_.count = site_.end = 1;
        queue_.whole.run(queue_.whole_closure.data(), site_);
      }
    } else if (request_.part == Part::Everything) {
      for (const Step& step : queue_.steps) launch(step);
    } else {
      launch(queue_.steps[request_.step]);
    }
    if (request_.tally != nullptr) request_.tally->add_launches(site_.kernels, site_.max_groups);
  }

 private:
  void launch(const Step& step) {
    if (!step.launches) return;
    site_.count = step.count;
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
        for (std::int64_t end = step.order.columns; end > 0; end -= step.order.band)
          run(step, {0, step.count}, {std::max<std::int64_t>(end - step.order.band, 0), end});
    }
  }

  void run(const Step& step, Range rows, Range columns = {0, INT64_MAX}) {
    site_.begin = rows.begin;
    site_.end = rows.end;
    site_.inner_begin = columns.begin;
    site_.inner_end = columns.end;
    step.run(queue_.closures.data() + step.closure, site_);
  }

  const Queue& queue_;
  const LaunchRequest& request_;
  LaunchSite site_;
};

void launch_with(const void* arguments, const Queue& queue, const LaunchRequest& request) {
  const auto launch = [&](const void* in_bodies) {
    QueueLauncher(queue, request, arguments, in_bodies).launch();
  };
  if (queue.argument_store == nullptr) return launch(arguments);
  queue.argument_store(arguments, request.stream, launch);
}

}  // namespace

void Tally::add_launches(std::int64_t count, std::int64_t groups) {
  launches += count;
  std::int64_t known = max_groups;
  while (known < groups && !max_groups.compare_exchange_weak(known, groups)) {
  }
}

void launch_queue(const ErasedPort& port, const void* arguments, const Queue& queue,
                  const LaunchRequest& request) {
  if (request.addresses.empty() || port.with_copy == nullptr)
    return launch_with(arguments, queue, request);
  port.with_copy(arguments, [&](void* moved) {
    for (std::size_t index = 0; index < queue.roots.size(); ++index) {
      if (const std::int64_t slot = queue.roots[index].slot; slot >= 0)
        std::memcpy(static_cast<std::byte*>(moved) + slot, &request.addresses[index],
                    sizeof(void*));
    }
    launch_with(moved, queue, request);
  });
}

}  // namespace avx2cuda::detail
