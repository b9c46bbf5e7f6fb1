#include "core/together/RunTogether.h"

#include "core/base/SortedRows.h"

namespace tracemend {

JointRun::JointRun(const World& world, const std::vector<Meeting>& meetings, const Roles& roles,
                   const std::vector<Nanos>& starts)
    : m_world(world), m_meetings(meetings), m_roles(roles), m_points(world.ranks.size()), m_arrived(meetings.size())
{
    // For each rank, the pairs of a point and one that follows it.
    std::vector<std::vector<std::pair<Index, Index>>> followers(world.ranks.size());
    for (Index rank = 0; rank < world.ranks.size(); ++rank) {
        m_points[rank].resize(outlineOf(rank).points.size());
        for (Index point = 1; point < m_points[rank].size(); ++point) {
            for (const Outline::Input& input : inputsAt({rank, point})) {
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
    const Index comm = outlineOf(place.rank).points[place.point].comm;
    return comm == none ? nullptr : &m_roles[place.rank][comm];
}

std::vector<Outline::Input> JointRun::inputsAt(Place place) const
{
    const std::span<const Outline::Input> own = outlineOf(place.rank).inputsOf(place.point);
    std::vector<Outline::Input> inputs(own.begin(), own.end());
    if (const Role* role = roleAt(place); role && role->after != none)
        inputs.push_back({outlineOf(place.rank).transfers[role->after].point, 0});
    return inputs;
}

JointRun::Place JointRun::lastToCome(Index meeting) const
{
    const auto cameAt = [this](Meeting::Party party) {
        const Nanos ready = stateAt(placeOf(party)).ready;
        return ready == noTime ? std::numeric_limits<Nanos>::max() : ready;
    };
    return placeOf(std::ranges::max(m_meetings[meeting].parties, {}, cameAt));
}

void JointRun::arrive(Place place)
{
    Nanos& ready = m_points[place.rank][place.point].ready;
    for (const Outline::Input& input : inputsAt(place))
        ready = std::max(ready, addTime(stateAt({place.rank, input.from}).end, input.delay));

    const Role* role = roleAt(place);
    if (!role || !role->waits)
        finish(place, addTime(ready, role ? role->duration : 0));
    if (!role || role->meeting == none || ++m_arrived[role->meeting] < m_meetings[role->meeting].parties.size())
        return;
    const Nanos allThere = stateAt(lastToCome(role->meeting)).ready;
    for (const Meeting::Party party : m_meetings[role->meeting].parties) {
        const Role& other = m_roles[party.rank][party.comm];
        const Nanos start = std::max(stateAt(placeOf(party)).ready, allThere - other.lead);
        if (other.waits)
            finish(placeOf(party), addTime(start, other.duration));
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
            place = role->waits ? lastToCome(role->meeting) : place;
        }
        const Outline::Input cause = std::ranges::max(inputsAt(place), {}, [&](const Outline::Input& input) {
            return addTime(stateAt({place.rank, input.from}).end, input.delay);
        });
        ofRank[place.rank] = addTime(ofRank[place.rank], cause.delay);
        place.point = cause.from;
        if (place.point == 0) // a late start is that rank's time too
            ofRank[place.rank] = addTime(ofRank[place.rank], stateAt(place).end);
    }
    return {std::move(ofRank), transfers};
}

std::vector<Meeting::Party> JointRun::findLoop() const
{
    const auto stuck =
        std::ranges::find(m_points, noTime, [](const std::vector<PointState>& points) { return points.back().end; });
    Place place{static_cast<Index>(stuck - m_points.begin()), static_cast<Index>(stuck->size() - 1)};
    std::vector<Place> way;
    for (std::set<Place> seen; seen.insert(place).second;) {
        way.push_back(place);
        if (stateAt(place).ready != noTime) {
            place = lastToCome(roleAt(place)->meeting);
            continue;
        }
        const std::vector<Outline::Input> inputs = inputsAt(place);
        place.point = std::ranges::find(inputs, noTime, [&](const Outline::Input& input) {
                          return stateAt({place.rank, input.from}).end;
                      })->from;
    }

    std::vector<Meeting::Party> loop;
    for (auto each = std::ranges::find(way, place); each != way.end(); ++each) {
        if (const Index comm = outlineOf(each->rank).points[each->point].comm; comm != none)
            loop.push_back({each->rank, comm});
    }
    return loop;
}

} // namespace tracemend
