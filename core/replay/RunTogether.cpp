#include "core/replay/RunTogether.h"

#include "core/base/SortedRows.h"

namespace tracemend {

JointRun::JointRun(const World& world, const std::vector<MatchedCollective>& collectives, const Roles& roles,
                   const std::vector<Nanos>& starts)
    : m_world(world), m_collectives(collectives), m_roles(roles), m_points(world.ranks.size()),
      m_arrived(collectives.size())
{
    // For each rank, the pairs of a point and one that follows it.
    std::vector<std::vector<std::pair<Index, Index>>> followers(world.ranks.size());
    for (Index rank = 0; rank < world.ranks.size(); ++rank) {
        m_points[rank].resize(reducedOf(rank).points.size());
        for (Index point = 1; point < m_points[rank].size(); ++point) {
            for (const ReducedGraph::Input& input : inputsAt({rank, point})) {
                followers[rank].emplace_back(input.from, point);
                ++m_points[rank][point].missing;
            }
        }
        std::ranges::sort(followers[rank]);
        m_points[rank][0].ready = starts[rank];
        finish({rank, 0}, starts[rank]);
    }

    while (!m_ended.empty()) {
        const Place ended = m_ended.back();
        m_ended.pop_back();
        for (const auto& pair : rowsWith(followers[ended.rank], ended.point, &std::pair<Index, Index>::first)) {
            if (--m_points[ended.rank][pair.second].missing == 0)
                arrive({ended.rank, pair.second});
        }
    }
}

const Role* JointRun::roleAt(Place place) const
{
    const Index comm = reducedOf(place.rank).points[place.point].comm;
    return comm == none ? nullptr : &m_roles[place.rank][comm];
}

std::vector<ReducedGraph::Input> JointRun::inputsAt(Place place) const
{
    const std::span<const ReducedGraph::Input> own = reducedOf(place.rank).inputsOf(place.point);
    std::vector<ReducedGraph::Input> inputs(own.begin(), own.end());
    if (const Role* role = roleAt(place); role && role->after != none)
        inputs.push_back({reducedOf(place.rank).transfers[role->after].point, 0});
    return inputs;
}

JointRun::Place JointRun::lastToCome(Index collective) const
{
    const auto cameAt = [this](MatchedCollective::Participant participant) {
        const Nanos ready = stateAt(placeOf(participant)).ready;
        return ready == noTime ? std::numeric_limits<Nanos>::max() : ready;
    };
    return placeOf(std::ranges::max(m_collectives[collective].participants, {}, cameAt));
}

void JointRun::arrive(Place place)
{
    Nanos& ready = m_points[place.rank][place.point].ready;
    for (const ReducedGraph::Input& input : inputsAt(place))
        ready = std::max(ready, addTime(stateAt({place.rank, input.from}).end, input.delay));

    const Role* role = roleAt(place);
    if (!role || !role->waits)
        finish(place, addTime(ready, role ? role->duration : 0));
    if (!role || role->collective == none ||
        ++m_arrived[role->collective] < m_collectives[role->collective].participants.size())
        return;
    const Nanos allThere = stateAt(lastToCome(role->collective)).ready;
    for (const MatchedCollective::Participant participant : m_collectives[role->collective].participants) {
        const Role& other = m_roles[participant.rank][participant.comm];
        const Nanos start = std::max(stateAt(placeOf(participant)).ready, allThere - other.lead);
        if (other.waits)
            finish(placeOf(participant), addTime(start, other.duration));
    }
}

void JointRun::finish(Place place, Nanos end)
{
    m_points[place.rank][place.point].end = end;
    m_ended.push_back(place);
}

bool JointRun::finished() const
{
    return std::ranges::all_of(m_points,
                               [](const std::vector<PointState>& points) { return points.back().end != noTime; });
}

std::pair<std::vector<Nanos>, Nanos> JointRun::criticalPath() const
{
    std::vector<Nanos> ofRank(m_points.size());
    Nanos transfers = 0;
    const auto last =
        std::ranges::max_element(m_points, {}, [](const std::vector<PointState>& points) { return points.back().end; });
    for (Place place{static_cast<Index>(last - m_points.begin()), static_cast<Index>(last->size() - 1)};
         place.point != 0;) {
        if (const Role* role = roleAt(place)) {
            transfers = addTime(transfers, role->duration);
            place = role->waits ? lastToCome(role->collective) : place;
        }
        const ReducedGraph::Input cause = std::ranges::max(inputsAt(place), {}, [&](const ReducedGraph::Input& input) {
            return addTime(stateAt({place.rank, input.from}).end, input.delay);
        });
        ofRank[place.rank] = addTime(ofRank[place.rank], cause.delay);
        place.point = cause.from;
        if (place.point == 0) // a late start is that rank's time too
            ofRank[place.rank] = addTime(ofRank[place.rank], stateAt(place).end);
    }
    return {std::move(ofRank), transfers};
}

std::vector<MatchedCollective::Participant> JointRun::findLoop() const
{
    const auto stuck =
        std::ranges::find(m_points, noTime, [](const std::vector<PointState>& points) { return points.back().end; });
    Place place{static_cast<Index>(stuck - m_points.begin()), static_cast<Index>(stuck->size() - 1)};
    std::vector<Place> way;
    for (std::set<Place> seen; seen.insert(place).second;) {
        way.push_back(place);
        if (stateAt(place).ready != noTime) {
            place = lastToCome(roleAt(place)->collective);
            continue;
        }
        const std::vector<ReducedGraph::Input> inputs = inputsAt(place);
        place.point = std::ranges::find(inputs, noTime, [&](const ReducedGraph::Input& input) {
                          return stateAt({place.rank, input.from}).end;
                      })->from;
    }

    std::vector<MatchedCollective::Participant> loop;
    for (auto each = std::ranges::find(way, place); each != way.end(); ++each) {
        if (const Index comm = reducedOf(each->rank).points[each->point].comm; comm != none)
            loop.push_back({each->rank, comm});
    }
    return loop;
}

} // namespace tracemend
