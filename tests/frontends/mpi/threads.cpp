// A thread reads what MPI_Get has fetched. Its argument says what orders the two.
#include <mpi.h>

#include <future>
#include <iostream>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const std::string order = argv[1];
  std::vector<int> cells(2);
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_create(cells.data(), 2 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  std::mutex mutex;
  std::promise<void> fetched;
  const auto read = [&, ready = fetched.get_future()] {
    if (order == "future") ready.wait();
    if (order == "mutex") const std::lock_guard lock{mutex};
    std::cout << cells[1] << '\n';
  };
  mutex.lock();
  std::thread reader;
  if (order != "alone") reader = std::thread{std::cref(read)};
  MPI_Win_fence(0, win);
  MPI_Get(&cells[1], 1, MPI_INT, 0, 0, 1, MPI_INT, win);
  MPI_Win_fence(0, win);
  mutex.unlock();
  fetched.set_value();
  reader.joinable() ? reader.join() : read();
  MPI_Win_free(&win);
  return MPI_Finalize();
}
