#include "core/base/Parallel.h"

#include <algorithm>
#include <atomic>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

namespace tracemend {
namespace {

std::atomic<unsigned> chosenThreads = 0;
thread_local unsigned shareOfJob = 0;

unsigned availableCores()
{
#ifdef __linux__
    cpu_set_t allowed; // a scheduler grants only some of a node's cores
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return static_cast<unsigned>(CPU_COUNT(&allowed));
#endif
    return std::thread::hardware_concurrency();
}

} // namespace

unsigned threadCount()
{
    // Past this, the steps that run one at a time are the limit, and more threads only cost memory.
    constexpr unsigned mostUseful = 32;
    const unsigned chosen = shareOfJob > 0 ? shareOfJob : chosenThreads.load();
    return chosen ? chosen : std::clamp(availableCores(), 1U, mostUseful);
}

void setThreadCount(unsigned count)
{
    chosenThreads = count;
}

void parallelFor(std::size_t count, const std::function<void(std::size_t)>& task)
{
    std::atomic<std::size_t> next = 0;
    std::vector<std::exception_ptr> failures(count);
    const auto run = [&, share = shareOfJob] {
        shareOfJob = share;
        for (std::size_t index = next++; index < count; index = next++) {
            try {
                task(index);
            } catch (...) {
                failures[index] = std::current_exception();
                next = count;
            }
        }
    };
    {
        std::vector<std::jthread> helpers;
        for (std::size_t started = 1; started < std::min<std::size_t>(count, threadCount()); ++started)
            helpers.emplace_back(run);
        run();
    }
    for (const std::exception_ptr& failure : failures) {
        if (failure)
            std::rethrow_exception(failure);
    }
}

void parallelJobs(std::size_t count, const std::function<void(std::size_t)>& task)
{
    const unsigned outer = shareOfJob;
    const auto share = static_cast<unsigned>(std::max<std::size_t>(threadCount() / std::max<std::size_t>(count, 1), 1));
    parallelFor(count, [&](std::size_t index) {
        const std::shared_ptr<void> restore(nullptr, [outer](void*) { shareOfJob = outer; });
        shareOfJob = share;
        task(index);
    });
}

void parallelSlices(std::size_t count, const std::function<void(std::size_t, std::size_t)>& task)
{
    constexpr std::size_t length = 16'384;
    parallelFor((count + length - 1) / length,
                [&](std::size_t slice) { task(slice * length, std::min(count, (slice + 1) * length)); });
}

} // namespace tracemend
