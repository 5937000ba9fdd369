#include "host/crew.h"

#include <sched.h>

#include <climits>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace avx2cuda::detail {
namespace {

// New threads inherit the mask, so the program's signals stay with the program's threads.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) sigdelset(&all, fault);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t before_{};
};

}  // namespace

int Crew::largest() {
  static const int size = [] {
    const char* wanted = std::getenv("AVX2CUDA_COPY_THREADS");
    const long chosen = wanted != nullptr ? std::strtol(wanted, nullptr, 10) : 0;
    if (chosen > 0) return static_cast<int>(std::min(chosen, 64L));
    cpu_set_t cpus;
    const int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : INT_MAX;
    return std::clamp(count, 2, 16);
  }();
  return size;
}

// Makes do with fewer if the system refuses a thread.
void Crew::hire(int members) {
  if (stations_.empty()) stations_.emplace_back(backend_);
  while (std::ssize(stations_) < members) {
    const int member = static_cast<int>(stations_.size());
    Station& station = stations_.emplace_back(backend_);
    try {
      const SignalsBlocked scope;
      std::thread([this, member, &station, round = round_] {
        serve(member, station, round);
      }).detach();
    } catch (const std::exception&) {
      stations_.pop_back();
      return;
    }
  }
}

void Crew::serve(int member, Station& station, std::uint64_t round) {
  pthread_setname_np(pthread_self(), "avx2cuda");
  std::unique_lock lock(mutex_);
  while (true) {
    started_.wait(lock, [&] { return round_ != round && member < members_; });
    round = round_;
    lock.unlock();
    std::fesetenv(&callers_modes_);
    work(member, station);
    lock.lock();
    if (--working_ == 0) finished_.notify_one();
  }
}

// Each member starts with a task of its own, so that one call readies all their buffers.
void Crew::work(int member, Station& station) {
  Failure failure = attempt([&] {
    backend_.adopt(context_);
    job_->begin(station);
    for (std::int64_t task = member; task < tasks_; task = next_task_++) {
      job_->run(station, task);
    }
  });
  if (failure.status == AVX2CUDA_SUCCESS) return;
  next_task_ = tasks_;
  job_->give_up();
  station.channel.abandon();
  const std::lock_guard lock(mutex_);
  if (failure_.status == AVX2CUDA_SUCCESS) failure_ = std::move(failure);
}

void Crew::run(Job& job, std::int64_t tasks, int members, Station& own) {
  members = static_cast<int>(std::min<std::int64_t>(members, tasks));
  if (members < 2 || taken_.exchange(true)) {
    job.begin(own);
    for (std::int64_t task = 0; task < tasks; ++task) job.run(own, task);
    return;
  }
  Failure failure = attempt([&] {
    hire(members);
    std::unique_lock lock(mutex_);
    job_ = &job;
    std::fegetenv(&callers_modes_);
    tasks_ = tasks;
    members_ = std::min(members, static_cast<int>(stations_.size()));
    next_task_ = members_;
    working_ = members_ - 1;
    ++round_;
    lock.unlock();
    started_.notify_all();
    work(0, stations_.front());
    lock.lock();
    finished_.wait(lock, [&] { return working_ == 0; });
    if (failure_.status != AVX2CUDA_SUCCESS) throw std::exchange(failure_, {});
  });
  taken_ = false;
  if (failure.status != AVX2CUDA_SUCCESS) throw std::move(failure);
}

void Crew::trim() {
  if (taken_.exchange(true)) return;
  for (Station& station : stations_) station.release();
  taken_ = false;
}

}  // namespace avx2cuda::detail
