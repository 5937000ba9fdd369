// The threads that share the copying of a large call.
#pragma once

#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "host/channel.h"
#include "host/failure.h"

namespace avx2cuda::detail {

// Never destroyed, since its threads last as long as the process.
class Crew {
 public:
  // Work that comes as numbered tasks, which may run in any order.
  class Job {
   public:
    virtual void begin(Station& station) = 0;  // on every member, before its tasks
    virtual void run(Station& station, std::int64_t task) = 0;
    virtual void give_up() {}  // a member has failed, so some tasks will never run

   protected:
    ~Job() = default;
  };

  Crew(Backend& backend, Context context) : backend_(backend), context_(context) {}

  // One thread for each CPU, up to what saturates the bus, or AVX2CUDA_COPY_THREADS.
  static int largest();

  // Runs the tasks on up to `members` threads, the caller's among them, and rethrows a Failure. If
  // another call has the crew, the caller runs them all, on `own`.
  void run(Job& job, std::int64_t tasks, int members, Station& own);
  // Frees the members' buffers unless they are at work.
  void trim();

 private:
  void hire(int members);
  void serve(int member, Station& station, std::uint64_t round);
  void work(int member, Station& station);

  Backend& backend_;
  Context context_;
  std::atomic<bool> taken_ = false;
  std::deque<Station> stations_;  // the first is the caller's

  std::mutex mutex_;
  std::condition_variable started_, finished_;
  std::uint64_t round_ = 0;
  int members_ = 0;
  int working_ = 0;
  Failure failure_;

  Job* job_ = nullptr;
  std::fenv_t callers_modes_{};  // A launch follows the modes of the thread that makes it.
  std::int64_t tasks_ = 0;
  std::atomic<std::int64_t> next_task_ = 0;
};

}  // namespace avx2cuda::detail
