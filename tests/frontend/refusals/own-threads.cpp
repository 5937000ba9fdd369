#include <pthread.h>

#include <thread>

static void* work(void* cell) { return cell; }

void check_posix(int* cell) {
  pthread_t thread;
  pthread_create(&thread, nullptr, work, cell);  // error: own-threads 'pthread_create'
  pthread_join(thread, nullptr);
}

void check_standard(int* cell) {
  std::thread thread([cell] { ++*cell; });  // error: own-threads thread
  thread.join();
}

void check_lock_ports(pthread_mutex_t* lock, int* cell) {
  pthread_mutex_lock(lock);
  ++*cell;
  pthread_mutex_unlock(lock);
}
