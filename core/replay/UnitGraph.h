#pragma once

#include "core/base/Progress.h"
#include "core/base/Types.h"

#include <vector>

namespace tracemend {

/// What a node occupies while it runs. Each but the last runs one node at a time.
enum class Unit : std::uint8_t { Host, Compute, Communication, Unlimited };

/// One rank as ASTRA-sim schedules it: threads and streams are ignored, and of the nodes that are ready for a unit the
/// one that was added first runs. Each node is added after its inputs, and is known by its position.
class UnitGraph {
public:
    /// For the node that is added next.
    void addInput(Index position) { m_inputs.push_back(position); }
    void add(Unit unit, Nanos duration);

    /// When the last node ends. The nodes of the unit `unlimited` do not queue. O(n log n).
    Nanos run(const Progress& progress, Unit unlimited = Unit::Unlimited) const;

private:
    std::vector<Unit> m_units;
    std::vector<Nanos> m_durations;
    std::vector<Index> m_firstInput{0};
    std::vector<Index> m_inputs;
};

} // namespace tracemend
