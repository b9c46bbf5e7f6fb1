#pragma once

#include "core/base/Json.h"
#include "core/base/Source.h"
#include "core/trace/Comm.h"

namespace tracemend {

/// Plays a made-up training run on a simulated device, and records it as PyTorch's observer and Kineto would.
/// The samples and most tests come from it; since it computes the schedule, it knows the true one.
class SyntheticRun {
public:
    struct Options {
        int rank = 0;
        int worldSize = 0; ///< 0 for a run that is not distributed.
        Groups groups;     ///< Besides that of all ranks.
        bool recordIds = true;
        bool syncEvents = false;
        std::int64_t pid = 4000;
    };
    struct Transfer {
        std::string name; ///< As PyTorch calls it: `allreduce`, `send`.
        std::int64_t bytes = 0;
        std::string group = std::string(worldGroup);
        int peer = 0; ///< Counted within the group.
    };

    struct Kernel {
        std::string name;
        Nanos duration = 0;
    };

    static constexpr Nanos startTime = 1000 * second;
    static constexpr int computeStream = 7;
    static constexpr int commStream = 20;

    SyntheticRun() : SyntheticRun(Options()) {}
    explicit SyntheticRun(Options options);

    /// Opens an operator on the current thread; names without `::` are annotations.
    SyntheticRun& begin(const std::string& name);
    SyntheticRun& end();
    /// Lets the host's time pass.
    SyntheticRun& work(Nanos duration);
    SyntheticRun& op(const std::string& name, Nanos duration = 10 * microsecond)
    {
        return begin(name).work(duration).end();
    }
    /// An operator that launches one kernel.
    SyntheticRun& op(const std::string& name, const std::string& kernel, Nanos duration, int stream = computeStream);
    SyntheticRun& launch(const std::string& kernel, Nanos duration, int stream = computeStream);
    /// A graph: `trunk` runs in the compute stream, and `branch` beside all of it but its first kernel.
    SyntheticRun& launchGraph(const std::vector<Kernel>& trunk, const Kernel& branch);
    /// A copy to the device. A blocking one returns when it is done.
    SyntheticRun& copy(const std::string& name, Nanos duration, bool blocking, int stream = computeStream);
    /// A kernel that is running when recording begins.
    SyntheticRun& earlierKernel(const std::string& kernel, Nanos duration);
    /// Only one thread runs at a time: 1 is the main thread.
    SyntheticRun& onThread(int thread);

    SyntheticRun& streamWait(int stream, int awaitedStream);
    SyntheticRun& syncStream(int stream = computeStream);
    SyntheticRun& syncDevice();
    /// One collective, send or receive with its kernel, or several that share a kernel.
    SyntheticRun& communicate(const std::vector<Transfer>& transfers, Nanos duration);
    /// An all-reduce on Gloo's worker thread, for which the caller may wait at once.
    SyntheticRun& allReduceOnHost(std::int64_t bytes, Nanos duration, bool waits);
    /// Makes the compute stream wait for the last of those.
    SyntheticRun& waitForCommunication();

    Nanos now() const { return m_now; }
    /// When the last kernel of a stream ends.
    Nanos endOfStream(int stream) const { return m_streamFree.at(stream); }
    /// When the last operator or kernel ended.
    Nanos endTime() const;

    Json hostTrace() const;
    Json deviceTrace() const;
    /// The pair as `chakra_trace_link` would link it, with no edges between threads.
    Json linkedTrace() const;
    /// Writes `host.<rank>.json` and `device.<rank>.json`.
    void write(const Path& folder) const;

private:
    struct Open {
        std::size_t node = 0;
        std::size_t event = 0;
        Nanos start = 0;
    };

    Json event(const char* category, const std::string& name, Nanos start, Nanos duration, int stream = 0) const;
    std::int64_t call(const char* name, Nanos duration);
    void addSync(const char* kind, int stream, Json arguments);
    void addRecord(const Transfer& transfer);
    std::vector<int> membersOf(const std::string& group) const;

    Options m_options;
    Nanos m_now = startTime;
    Nanos m_lastEnd = startTime;
    Nanos m_workerFree = startTime;
    int m_thread = 1;
    std::int64_t m_nextId = 2;
    std::int64_t m_nextRecordId = 1;
    std::int64_t m_nextCorrelation = 100;
    std::int64_t m_sequence = 0;
    std::int64_t m_collectives = 0;
    std::map<int, std::int64_t> m_threadRoots;
    std::map<int, std::vector<Open>> m_open;
    std::map<int, Nanos> m_streamFree;
    std::vector<Json> m_nodes;            ///< As they start,
    std::vector<std::size_t> m_nodeOrder; ///< and as they end.
    std::vector<Json> m_events;
};

} // namespace tracemend
