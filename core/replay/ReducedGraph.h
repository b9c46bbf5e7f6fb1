#pragma once

#include "core/base/Types.h"

#include <array>
#include <span>
#include <vector>

namespace tracemend {

/// What is twice as fast in a replay.
enum class Faster : std::uint8_t { Nothing, Host, Compute, Communication };

/// A rank's graph reduced to its communication: how long after one transfer the next can begin. It is all that a
/// replay of the ranks together needs, and its size follows the number of transfers.
struct ReducedGraph {
    /// The start of the graph, a transfer, or a place where many ways join. Each comes after its inputs.
    struct Point {
        Index comm = none; ///< Into the rank's exported communication.
        Index firstInput = 0;
    };
    /// A point can begin this long after another has ended.
    struct Input {
        Index from = 0;
        std::array<Nanos, 3> delays{}; ///< By Faster. No delay has communication in it.

        Nanos delay(Faster faster) const
        {
            return delays[faster == Faster::Communication ? 0 : static_cast<std::size_t>(faster)];
        }
    };
    /// One of the rank's collectives, sends and receives.
    struct Transfer {
        Index point = none;
        NodeIndex node = none;
        Nanos start = noTime;  ///< As measured, on the rank's own clock.
        Nanos posted = noTime; ///< Before `start` if its event began only after the work had been handed over.
        Nanos end = noTime;
        Nanos busyUntil = noTime; ///< Before `end` if its event went on after the transfer was over.
        Nanos duration = 0;       ///< Of its node.
        double factor = 1;        ///< By which a repair has scaled it.
    };

    std::vector<Point> points; ///< The first is the start, and the last is the end. Empty if the graph has a cycle.
    std::vector<Input> inputs;
    std::vector<Transfer> transfers;
    Nanos baseTime = 0;
    Nanos begin = noTime; ///< When the graph starts, as measured.

    std::span<const Input> inputsOf(Index point) const
    {
        const std::size_t end = point + 1 < points.size() ? points[point + 1].firstInput : inputs.size();
        return std::span(inputs).subspan(points[point].firstInput, end - points[point].firstInput);
    }
};

} // namespace tracemend
