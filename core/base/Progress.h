#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <string>
#include <vector>

namespace tracemend {

/// Thrown out of any long job once its Progress is cancelled.
class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "cancelled"; }
};

/// How far a job is, and the way to stop it. Every member is safe from any thread, and cancel() from a signal handler.
class Progress {
public:
    /// `name` must be a literal. A `total` of 0 means that the length is unknown.
    void beginStage(const char* name, std::uint64_t total = 0)
    {
        check();
        m_done = 0;
        m_total = total;
        m_stage = name;
    }
    void advance(std::uint64_t amount)
    {
        check();
        m_done += amount;
    }
    void check() const
    {
        if (m_cancelled.load(std::memory_order_relaxed) && m_checksLeft-- <= 0)
            throw Cancelled();
    }
    void cancel() { m_cancelled = true; }
    /// Lets that many more checks pass, so that a test can stop a pass at a chosen place.
    void cancelAfter(std::int64_t checks)
    {
        m_checksLeft = checks;
        cancel();
    }

    const char* stage() const { return m_stage; }
    /// From 0 to 1, or negative where the length is unknown.
    double fraction() const
    {
        const std::uint64_t total = m_total;
        return total ? static_cast<double>(m_done) / static_cast<double>(total) : -1;
    }

    /// Tells of an iteration as soon as its mark has been read, long before the job has a result.
    void addIteration(std::string description)
    {
        const std::lock_guard lock(m_mutex);
        m_iterations.push_back(std::move(description));
    }

    /// Those that have been added, but for the first `known`.
    std::vector<std::string> iterationsAfter(std::size_t known) const
    {
        const std::lock_guard lock(m_mutex);
        return {m_iterations.begin() + static_cast<std::ptrdiff_t>(std::min(known, m_iterations.size())),
                m_iterations.end()};
    }

private:
    mutable std::mutex m_mutex;
    std::vector<std::string> m_iterations;
    std::atomic<const char*> m_stage = "Starting";
    std::atomic<std::uint64_t> m_done = 0;
    std::atomic<std::uint64_t> m_total = 0;
    std::atomic<bool> m_cancelled = false;
    mutable std::atomic<std::int64_t> m_checksLeft = 0;
};

} // namespace tracemend
