#include "core/base/Parallel.h"
#include "core/import/link/HostLinks.h"
#include "core/import/link/SequenceAlignment.h"

#include <map>
#include <set>
#include <utility>

namespace tracemend {
namespace {

/// The records of one host thread, or the events of one timed track, in the order in which they started.
using Records = std::vector<OpIndex>;
using Rows = std::vector<Index>;

class StructureLinker {
public:
    StructureLinker(const LinkInput& input, std::span<const OpIndex> byId, HostLinks& links, LinkFindings& findings)
        : m_ops(input.host.ops), m_keys(input.host.keys), m_events(input.device.operators), m_input(input),
          m_links(links), m_findings(findings), m_unknown(input.names.find("unknown"))
    {
        for (const OpIndex op : byId) {
            input.progress.check();
            const Op& record = m_ops[op];
            m_parentsGoStale |= record.kind == OpKind::Placeholder || input.names.traits(record.name).gloo;
            if (record.kind == OpKind::Operator && !record.foreign && (!record.shadowed || links.eventOf[op] != none))
                (input.names.traits(record.name).gloo ? m_hostTransfers : m_threads[m_keys[op].thread]).push_back(op);
        }
        m_tracks.resize(input.tree.byTrack.size());
        m_position.assign(m_events.size(), none);
        for (TrackIndex track{0}; track < m_tracks.size(); ++track) {
            for (const Index event : input.tree.byTrack[track]) {
                input.progress.check();
                Rows& rows = input.names.traits(m_events[event].name).gloo ? m_timedTransfers : m_tracks[track];
                m_position[event] = static_cast<Index>(rows.size());
                rows.push_back(event);
            }
        }
    }

    void run()
    {
        if (m_findings.idsTrusted) {
            alignThreads(m_links.eventOf);
        } else {
            alignWithoutIds();
            dropContradictions();
        }
        linkTransfers();
    }

private:
    std::size_t linkedCount() const
    {
        return m_links.eventOf.size() - static_cast<std::size_t>(std::ranges::count(m_links.eventOf, none));
    }

    std::size_t hostCount() const
    {
        std::size_t count = 0;
        for (const auto& thread : m_threads)
            count += thread.second.size();
        return count;
    }

    void alignWithoutIds()
    {
        std::vector<Index> anchors(m_ops.size(), none);
        const bool numbered = anchorBySequence(anchors);
        const bool stepped = anchorBySteps(anchors);
        const bool anchored = std::ranges::any_of(anchors, [](Index event) { return event != none; });
        if (anchored) {
            m_checkSequence = true;
            alignThreads(anchors);
        }
        // Within one run, step names that never meet mean windows that never meet. Another run counts differently.
        const std::size_t withAnchors = linkedCount();
        const std::size_t fewer = std::min<std::size_t>(hostCount(), m_events.size());
        const std::size_t more = std::max<std::size_t>(hostCount(), m_events.size());
        if (m_findings.differentRuns() ? withAnchors >= fewer - fewer / 20 : anchored || stepped)
            return;
        HostLinks anchoredLinks = std::exchange(m_links, HostLinks(m_ops.size(), m_events.size()));
        m_checkSequence = false;
        alignThreads(std::vector<Index>(m_ops.size(), none));
        // Scripts often record the two traces of one step in turn. That links only if there is nothing to choose from.
        m_findings.otherStep = numbered && !m_findings.differentRuns();
        if (linkedCount() <= withAnchors || (m_findings.otherStep && linkedCount() < more - more / 20)) {
            m_links = std::move(anchoredLinks);
            m_findings.otherStep = false;
        } else {
            m_findings.lookAlike = more >= 2 * linkedCount() - linkedCount() / 10;
        }
    }

    /// Anchors operators whose name and sequence number occur once in each trace. False if a trace has no numbers.
    bool anchorBySequence(std::vector<Index>& anchors) const
    {
        const auto key = [](std::int32_t sequence) {
            return sequence < 0 ? noId : static_cast<std::uint64_t>(sequence);
        };
        const auto host = IdIndex<OpIndex>::of(
            m_ops.size(),
            [&](OpIndex op) { return m_ops[op].foreign || m_ops[op].shadowed ? noId : key(m_keys[op].sequence); },
            m_input.progress);
        const auto timed = IdIndex<>::of(
            m_events.size(), [&](Index event) { return key(m_events[event].sequence); }, m_input.progress);
        host.forEachId([&](std::uint64_t sequence, std::span<const OpIndex> ops) {
            m_input.progress.check();
            constexpr std::size_t mostWithOneNumber = 16; // without gradients, the number stands still
            const auto events = timed.find(sequence);
            if (ops.size() > mostWithOneNumber || events.size() > mostWithOneNumber)
                return;
            for (const OpIndex op : ops) {
                const auto sameOp = [&](OpIndex other) { return m_ops[other].name == m_ops[op].name; };
                const auto sameEvent = [&](Index event) { return m_events[event].name == m_ops[op].name; };
                if (std::ranges::count_if(ops, sameOp) == 1 && std::ranges::count_if(events, sameEvent) == 1)
                    anchors[op] = *std::ranges::find_if(events, sameEvent);
            }
        });
        const auto varies = [](const auto& index, auto sequenceOf) {
            return !index.rows().empty() && sequenceOf(index.rows().front()) != sequenceOf(index.rows().back());
        };
        return varies(host, [&](OpIndex op) { return m_keys[op].sequence; }) &&
               varies(timed, [&](Index event) { return m_events[event].sequence; });
    }

    /// Anchors numbered steps. False unless both traces have some.
    bool anchorBySteps(std::vector<Index>& anchors) const
    {
        const Names& names = m_input.names;
        std::vector<std::uint8_t> isStep(names.size());
        for (NameId name{0}; name < names.size(); ++name)
            isStep[name] = names[name].starts_with("ProfilerStep#");
        std::unordered_map<NameId, Index> steps;
        for (Index event = 0; event < m_events.size(); ++event) {
            if (isStep[m_events[event].name] && !steps.try_emplace(m_events[event].name, event).second)
                steps[m_events[event].name] = none;
        }
        bool hostHasSteps = false;
        for (OpIndex op{0}; op < m_ops.size() && !steps.empty(); ++op) {
            if (!isStep[m_ops[op].name] || m_ops[op].foreign)
                continue;
            hostHasSteps = true;
            if (const auto found = steps.find(m_ops[op].name); found != steps.end())
                anchors[op] = found->second;
        }
        return hostHasSteps;
    }

    NameId nameOf(OpIndex op) const { return m_ops[op].name; }
    NameId nameOf(Index event) const { return m_events[event].name; }

    std::map<NameId, Index> histogram(const auto& rows) const
    {
        std::unordered_map<NameId, Index> counts;
        for (const auto row : rows)
            ++counts[m_input.match.token(nameOf(row))];
        return {counts.begin(), counts.end()};
    }

    /// Each thread takes the track that most of its anchors lie on, or else the free track with the most like names.
    std::vector<std::pair<const Records*, TrackIndex>> pairThreads(const std::vector<Index>& anchors) const
    {
        std::vector<std::pair<const Records*, TrackIndex>> pairs;
        std::vector<const Records*> unpaired;
        std::set<TrackIndex> taken;
        for (const auto& thread : m_threads) {
            std::map<TrackIndex, Index> votes;
            for (const OpIndex op : thread.second) {
                if (anchors[op] != none)
                    ++votes[m_events[anchors[op]].track];
            }
            const auto best = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
            if (best == votes.end())
                unpaired.push_back(&thread.second);
            else if (taken.insert(best->first).second)
                pairs.emplace_back(&thread.second, best->first);
        }
        if (!unpaired.empty())
            pairByNames(std::move(unpaired), taken, pairs);
        return pairs;
    }

    using Histogram = std::map<NameId, Index>;

    /// The share of their operators in which a thread and a track agree by name.
    static double likeness(const Histogram& thread, std::size_t threadSize, const Histogram& track,
                           std::size_t trackSize)
    {
        double shared = 0;
        for (const auto& [name, count] : thread) {
            if (const auto found = track.find(name); found != track.end())
                shared += std::min(static_cast<double>(count) / static_cast<double>(threadSize),
                                   static_cast<double>(found->second) / static_cast<double>(trackSize));
        }
        return shared;
    }

    /// A thread takes the first free track with exactly its names, or else the likest of the first few hundred.
    void pairByNames(std::vector<const Records*> threads, const std::set<TrackIndex>& taken,
                     std::vector<std::pair<const Records*, TrackIndex>>& pairs) const
    {
        using Start = std::pair<Nanos, TrackIndex>;
        std::map<Start, Histogram> free;
        std::map<Histogram, std::set<Start>> byNames;
        for (TrackIndex track{0}; track < m_tracks.size(); ++track) {
            if (m_tracks[track].empty() || taken.contains(track))
                continue;
            const Start start(m_events[m_tracks[track].front()].start, track);
            free[start] = histogram(m_tracks[track]);
            byNames[free[start]].insert(start);
        }
        std::ranges::stable_sort(threads, std::greater(), &Records::size);
        for (const Records* thread : threads) {
            m_input.progress.check();
            const Histogram names = histogram(*thread);
            const std::set<Start>& equal = byNames[names];
            auto best = equal.empty() ? free.end() : free.find(*equal.begin());
            double bestLikeness = 0.25;
            int tracksLeft = equal.empty() ? 512 : 0;
            for (auto track = free.begin(); track != free.end() && tracksLeft-- > 0; ++track) {
                const double shared =
                    likeness(names, thread->size(), track->second, m_tracks[track->first.second].size());
                if (shared > bestLikeness) {
                    best = track;
                    bestLikeness = shared;
                }
            }
            if (best == free.end())
                continue;
            pairs.emplace_back(thread, best->first.second);
            byNames[best->second].erase(best->first);
            free.erase(best);
        }
    }

    void alignThreads(const std::vector<Index>& anchors)
    {
        m_input.progress.check();
        const auto pairs = pairThreads(anchors);
        std::vector<std::vector<Pairing>> fixed(pairs.size());
        for (std::size_t at = 0; at < pairs.size(); ++at) {
            const Records& thread = *pairs[at].first;
            for (Index position = 0; position < thread.size(); ++position) {
                const Index event = anchors[thread[position]];
                if (event != none && m_events[event].track == pairs[at].second && m_position[event] != none)
                    fixed[at].push_back({position, m_position[event]});
            }
        }
        parallelFor(pairs.size(), [&](std::size_t at) {
            alignThread(*pairs[at].first, m_tracks[pairs[at].second], consistentAnchors(fixed[at]));
        });
    }

    void alignThread(std::span<const OpIndex> ops, std::span<const Index> events, const std::vector<Pairing>& anchors)
    {
        for (const Pairing& anchor : anchors) {
            const OpIndex op = ops[anchor.left];
            if (m_links.eventOf[op] == none)
                m_links.link(op, events[anchor.right],
                             m_keys[op].sequence < 0 ? Evidence::Structure : Evidence::SequenceNumber);
        }
        Segment segment;
        Pairing from{0, 0};
        for (const Pairing& anchor : anchors) {
            const bool first = &anchor == anchors.data();
            alignSegment(ops.subspan(from.left, anchor.left - from.left),
                         events.subspan(from.right, anchor.right - from.right), first, segment);
            from = {anchor.left + 1, anchor.right + 1};
        }
        alignSegment(ops.subspan(from.left), events.subspan(from.right), false, segment);
    }

    struct Segment {
        Records ops;
        Rows events, opTokens, eventTokens;
    };

    /// What lies before the first anchor is aligned backwards from it, since the traces need not start together.
    void alignSegment(std::span<const OpIndex> ops, std::span<const Index> events, bool backwards, Segment& segment)
    {
        m_input.progress.check();
        if (ops.empty() || events.empty())
            return;
        segment.ops.clear();
        segment.events.clear();
        std::ranges::copy_if(ops, std::back_inserter(segment.ops),
                             [&](OpIndex op) { return m_links.eventOf[op] == none; });
        // A trusted id that found no record says that the host trace does not have this event.
        std::ranges::copy_if(events, std::back_inserter(segment.events), [&](Index event) {
            return m_links.opOf[event] == none && (!m_findings.idsTrusted || m_events[event].key == noId);
        });
        if (backwards) {
            std::ranges::reverse(segment.ops);
            std::ranges::reverse(segment.events);
        }
        segment.opTokens.clear();
        segment.eventTokens.clear();
        for (const OpIndex op : segment.ops)
            segment.opTokens.push_back(m_input.match.token(m_ops[op].name));
        for (const Index event : segment.events)
            segment.eventTokens.push_back(
                m_events[event].name == m_unknown ? none : m_input.match.token(m_events[event].name));
        alignSequences(segment.opTokens, segment.eventTokens, [&](Index left, Index right) {
            m_input.progress.check();
            const OpIndex op = segment.ops[left];
            const Index event = segment.events[right];
            if (contradicted(op, event))
                return false;
            m_links.link(op, event, Evidence::Structure);
            return true;
        });
    }

    bool contradicted(OpIndex op, Index event) const
    {
        const Event& timed = m_events[event];
        if (m_checkSequence && m_keys[op].sequence >= 0 && timed.sequence >= 0 && m_keys[op].sequence != timed.sequence)
            return true;
        const OpIndex parent = m_ops[op].parent;
        if (parent >= m_links.eventOf.size() || m_keys[parent].thread != m_keys[op].thread ||
            m_links.eventOf[parent] == none)
            return false;
        const Event& around = m_events[m_links.eventOf[parent]];
        if (timed.badTime || around.badTime || around.track != timed.track)
            return false;
        return timed.start < around.start || (timed.start > around.end() + microsecond && !m_parentsGoStale);
    }

    /// An interval that was aligned backwards met children before their parents.
    void dropContradictions()
    {
        for (const auto& thread : m_threads) {
            for (const OpIndex op : thread.second) {
                m_input.progress.check();
                if (m_links.evidence[op] == Evidence::Structure && contradicted(op, m_links.eventOf[op]))
                    m_links.unlink(op);
            }
        }
    }

    /// Gloo's operators run on worker threads, but the host trace has them under their callers. Each takes the first
    /// free event of its name that starts after the linked operator before it.
    void linkTransfers()
    {
        std::ranges::stable_sort(m_timedTransfers, {}, [&](Index event) { return m_events[event].start; });
        std::map<NameId, std::pair<Rows, std::size_t>> free;
        for (const Index event : m_timedTransfers) {
            if (m_links.opOf[event] == none && (!m_findings.idsTrusted || m_events[event].key == noId))
                free[m_events[event].name].first.push_back(event);
        }
        for (const OpIndex op : m_hostTransfers) {
            const auto thread = m_threads.find(m_keys[op].thread);
            if (m_links.eventOf[op] != none || thread == m_threads.end())
                continue;
            const Records& rows = thread->second;
            auto before = std::ranges::lower_bound(rows, m_ops[op].id, {}, [&](OpIndex row) { return m_ops[row].id; });
            for (int reach = 16; reach > 0 && before != rows.begin(); --reach) {
                if (m_input.names.traits(m_ops[*--before].name).commCall)
                    break;
            }
            if (before == rows.end() || m_links.eventOf[*before] == none)
                continue;
            auto& [events, next] = free[m_ops[op].name];
            while (next < events.size() && m_events[events[next]].start < m_events[m_links.eventOf[*before]].start)
                ++next;
            if (next < events.size())
                m_links.link(op, events[next++], Evidence::Structure);
        }
    }

    const OpRows& m_ops;
    const Column<HostKeys, OpIndex>& m_keys;
    const Column<Event>& m_events;
    const LinkInput& m_input;
    HostLinks& m_links;
    LinkFindings& m_findings;
    NameId m_unknown;
    bool m_checkSequence = false;
    bool m_parentsGoStale = false; ///< The host trace may name parents that have ended.
    std::map<Index, Records> m_threads;
    std::vector<Rows> m_tracks;
    std::vector<Index> m_position; ///< Of each event, in its track.
    Records m_hostTransfers;
    Rows m_timedTransfers;
};

} // namespace

void linkByStructure(const LinkInput& input, std::span<const OpIndex> byId, HostLinks& links, LinkFindings& findings)
{
    const Column<Event>& events = input.device.operators;
    bool anyOpen = !findings.idsTrusted;
    for (Index event = 0; event < events.size() && !anyOpen; ++event)
        anyOpen = links.opOf[event] == none && events[event].key == noId;
    if (anyOpen)
        StructureLinker(input, byId, links, findings).run();
}

} // namespace tracemend
