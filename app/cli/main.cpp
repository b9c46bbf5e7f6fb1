#include "app/cli/Commands.h"

#include <fmt/format.h>

#include <condition_variable>
#include <csignal>
#include <iostream>
#include <sstream>
#include <thread>

#include <unistd.h>

namespace {

tracemend::Progress progress;
std::atomic<int> receivedSignal = 0;

/// The job unwinds, which removes its unfinished files, and the signal is then raised again.
extern "C" void cancelOnSignal(int number)
{
    receivedSignal = number;
    progress.cancel();
}

void showProgress(const std::stop_token& stop)
{
    std::mutex mutex;
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex);
    bool shown = false;
    while (!stopped.wait_for(lock, stop, std::chrono::milliseconds(200), [&] { return stop.stop_requested(); })) {
        const double fraction = progress.fraction();
        std::cerr << "\r\033[K" << progress.stage() << (fraction < 0 ? "" : fmt::format(" {:.0f}%", 100 * fraction));
        shown = true;
    }
    std::cerr << (shown ? "\r\033[K" : "");
}

} // namespace

int main(int argc, char** argv)
{
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        if (std::signal(number, cancelOnSignal) == SIG_IGN) // as under nohup
            std::signal(number, SIG_IGN);
    }
    std::signal(SIGXFSZ, SIG_IGN); // a write past a quota then fails with a message

    // Output waits until the progress line is gone.
    std::ostringstream out;
    std::ostringstream err;
    tracemend::cli::Console console{out, err, progress};
    int status = tracemend::cli::Unusable;
    try {
        const std::jthread display = ::isatty(STDERR_FILENO) ? std::jthread(showProgress) : std::jthread();
        status = tracemend::cli::run({argv + 1, argv + argc}, console);
    } catch (const tracemend::Cancelled&) {
        std::cerr << "tracemend-cli: interrupted; no file was left half-written\n";
        std::signal(receivedSignal, SIG_DFL);
        std::raise(receivedSignal);
    }
    std::cout << out.str() << std::flush;
    std::cerr << err.str() << (std::cout ? "" : "tracemend-cli: cannot write to standard output\n");
    return std::cout ? status : tracemend::cli::Unusable;
}
