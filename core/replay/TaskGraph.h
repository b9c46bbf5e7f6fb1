#pragma once

#include "core/base/Types.h"

#include <functional>
#include <span>
#include <vector>

namespace tracemend {

/// What a task occupies while it runs. Each rank has one of each.
enum class Unit : std::uint8_t { Host, Compute, Communication, Unlimited };

/// The work of one or more ranks, as the scheduler sees it. A task is known by its position.
class TaskGraph {
public:
    /// What a participant needs of the others before its own duration begins.
    enum class Awaits : std::uint8_t {
        Nothing,
        AllArrived,
        FirstEnded, ///< As a receive does, if its send needs no receiver.
    };

    struct Task {
        Nanos duration = 0;
        Index match = none; ///< The collective that it takes part in.
        Index rank = 0;
        Unit unit = Unit::Unlimited;
        Awaits awaits = Awaits::Nothing; ///< Set by match().
    };

    /// A task is ready this long after another has ended.
    struct Input {
        Index from = 0;
        Nanos delay = 0;
    };

    struct Participant {
        Index task = 0;
        Awaits awaits = Awaits::Nothing;
        Nanos lead = 0; ///< It may begin this long before the last one arrives.
    };

    /// Gives the participants' ends from their arrivals, in place of their durations. None is before the last arrival.
    using Algorithm = std::function<std::vector<Nanos>(std::vector<Nanos>)>;

    /// For the task that is added next.
    void addInput(Index from, Nanos delay = 0) { m_inputs.push_back({from, delay}); }
    Index add(const Task& task);
    /// Makes tasks of several ranks one collective, or a send and its receive.
    void match(std::vector<Participant> participants, Algorithm algorithm = {});
    /// Adds the tasks of a graph with no matches as those of a rank, and returns the position of the first.
    Index append(const TaskGraph& other, Index rank);

    Index size() const { return static_cast<Index>(m_tasks.size()); }
    const Task& task(Index at) const { return m_tasks[at]; }
    Nanos duration(Index at) const { return m_tasks[at].duration; }
    void setDuration(Index at, Nanos duration) { m_tasks[at].duration = duration; }
    std::span<const Input> inputs(Index at) const
    {
        return std::span(m_inputs).subspan(m_firstInput[at], m_firstInput[at + 1] - m_firstInput[at]);
    }
    std::span<const Participant> participants(Index match) const { return m_matches[match].first; }
    const Algorithm& algorithm(Index match) const { return m_matches[match].second; }

private:
    std::vector<Task> m_tasks;
    std::vector<Index> m_firstInput{0};
    std::vector<Input> m_inputs;
    std::vector<std::pair<std::vector<Participant>, Algorithm>> m_matches;
};

} // namespace tracemend
