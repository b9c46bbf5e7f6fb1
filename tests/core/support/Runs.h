#pragma once

#include "core/sample/SyntheticRun.h"

#include <random>

namespace tracemend::test {

inline constexpr Nanos us = microsecond;

/// Steps of `aten::linear` around `aten::addmm` (kernel `gemm`), then `aten::relu` (`relu`), `aten::sum` (`sum`), and
/// `aten::item`, which waits for the device: 6 operators with the step's own, and 3 kernels.
SyntheticRun simpleRun(int steps, SyntheticRun::Options options = {}, int firstStep = 0);

/// The same on every platform, which the standard's distributions are not.
class Dice {
public:
    explicit Dice(int seed) : m_engine(static_cast<unsigned>(seed)) {}
    int below(std::int64_t limit) { return static_cast<int>(static_cast<std::int64_t>(m_engine()) % limit); }
    Nanos between(Nanos low, Nanos high) { return low + below(high - low); }

private:
    std::mt19937 m_engine;
};

/// Gloo's operators run beside their callers, so a run with them is no longer one of a single thread at a time.
enum class Programs : std::uint8_t { OnDevice, WithGloo };

/// Three steps of nested operators on two threads, with kernels on several streams, copies, collectives, batched
/// sends and waits of each
/// kind. Kernels have names of their own. The seed also decides whether ids and `cuda_sync` events are recorded.
SyntheticRun randomRun(int seed, Programs programs = Programs::OnDevice);

/// The nth host record or timed event with a name. Throws if there is none.
Json& recordNamed(Json& trace, std::string_view name, int nth = 0);
/// Returns how many host records or events it removed.
std::size_t eraseRecords(Json& trace, const std::function<bool(const Json&)>& unwanted);
/// Removes every trace of a kernel's launch: the call, the flow and the External id.
void loseLaunch(Json& deviceTrace, Json& kernel);

} // namespace tracemend::test
