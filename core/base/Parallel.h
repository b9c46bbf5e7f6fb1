#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

namespace tracemend {

/// How many threads a job uses; by default, the cores that the process may run on. No result depends on it.
unsigned threadCount();
/// 0 restores the default.
void setThreadCount(unsigned count);

/// Runs `task(0)` to `task(count - 1)` on up to threadCount() threads, and rethrows the first failure by index.
void parallelFor(std::size_t count, const std::function<void(std::size_t)>& task);

/// The same for long tasks that are parallel themselves: they share out the threads.
void parallelJobs(std::size_t count, const std::function<void(std::size_t)>& task);

/// Runs `task(first, end)` on slices of 0 to `count`, which are long enough to be worth a thread.
void parallelSlices(std::size_t count, const std::function<void(std::size_t, std::size_t)>& task);

/// A pipeline of three steps. Each thread owns one Worker, and repeats: `take(worker)`, one thread at a time, until
/// it returns false; `work(worker)`, in parallel; `finish(worker)`, one at a time and in the order of taking.
template <typename Worker, typename Take, typename Work, typename Finish>
void runInOrder(Take take, Work work, Finish finish)
{
    std::mutex takeMutex;
    std::size_t taken = 0;
    bool exhausted = false;
    std::mutex turnMutex;
    std::condition_variable turnChanged;
    std::size_t finished = 0;
    bool failed = false;

    parallelFor(threadCount(), [&](std::size_t) {
        try {
            Worker worker;
            for (;;) {
                std::unique_lock takeLock(takeMutex);
                if (exhausted)
                    return;
                exhausted = true; // stays so if take() throws
                exhausted = !take(worker);
                if (exhausted)
                    return;
                const std::size_t turn = taken++;
                takeLock.unlock();

                work(worker);

                std::unique_lock turnLock(turnMutex);
                turnChanged.wait(turnLock, [&] { return failed || finished == turn; });
                if (failed)
                    return;
                finish(worker);
                ++finished;
                turnChanged.notify_all();
            }
        } catch (...) {
            const std::lock_guard turnLock(turnMutex);
            failed = true;
            turnChanged.notify_all();
            throw;
        }
    });
}

} // namespace tracemend
