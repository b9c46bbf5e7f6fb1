#include "core/graph/Replay.h"

#include "core/base/Parallel.h"

#include <numeric>

namespace tracemend {
namespace {

/// Sorts intervals and trims each to what the earlier ones do not cover.
void flatten(std::vector<Interval>& intervals)
{
    if (!std::ranges::is_sorted(intervals, {}, &Interval::begin))
        std::ranges::stable_sort(intervals, {}, &Interval::begin);
    Nanos covered = 0;
    for (Interval& interval : intervals) {
        interval.begin = std::max(interval.begin, covered);
        covered = interval.end = std::max(interval.end, interval.begin);
    }
}

class Replayer {
public:
    Replayer(const ReplayInput& input, const std::optional<EarlierReplay>& earlier, const Progress& progress)
        : m_input(input), m_graph(input.graph), m_earlier(earlier), m_progress(progress), m_alike(m_graph.pageCount())
    {
        m_result.whole.blocked = m_graph.cyclic();
        m_result.iterations.assign(input.iterations.list.size(), m_result.whole);
    }

    Replay run(std::optional<Finishes> finishes)
    {
        if (m_graph.cyclic())
            return std::move(m_result);
        if (!finishes)
            finishes = Finishes::find(m_graph, m_earlier ? m_earlier->replay.runs : PageRuns());
        m_result.whole.replayed = finishes->end();
        m_result.runs = finishes->runs();
        findPagesAlike();
        {
            const Tallier tallier(m_input, *finishes);
            followCriticalPath(tallier, *finishes);
            tallyPages(tallier, *finishes);
        }
        finishes.reset(); // before the intervals are copied, which is the peak of the memory
        addUp();
        return std::move(m_result);
    }

private:
    void findPagesAlike()
    {
        if (!m_earlier)
            return;
        const PageRuns& before = m_earlier->replay.runs;
        const std::vector<bool> otherwise = pagesTalliedOtherwise(m_earlier->input, m_input);
        for (std::size_t page = 0; page < std::min(before.size(), m_result.runs.size()); ++page)
            m_alike[page] = before[page] == m_result.runs[page] && !otherwise[page];
    }

    void followCriticalPath(const Tallier& tallier, Finishes& finishes)
    {
        m_result.passages.resize(m_graph.pageCount());
        for (NodeIndex index = finishes.last(); index != none;) {
            m_progress.check();
            const Index page = index >> Graph::pageBits;
            Passage& passage = m_result.passages[page];
            if (m_alike[page] && m_earlier->replay.passages[page].entry == index) {
                passage = m_earlier->replay.passages[page];
            } else {
                finishes.need(m_graph, page);
                tallier.follow(index, passage);
            }
            index = passage.exit;
        }
        for (const Passage& passage : m_result.passages)
            m_result.path.append(passage.path);
    }

    /// A displaced page stands for the positions in the export that its nodes would otherwise have.
    void tallyPages(const Tallier& tallier, Finishes& finishes)
    {
        m_result.tallies.resize(m_graph.pageCount());
        std::vector<Index> due;
        for (Index page = 0; page < m_graph.pageCount(); ++page) {
            if (m_alike[page]) {
                m_result.tallies[page] = m_earlier->replay.tallies[page];
            } else {
                finishes.need(m_graph, page);
                due.push_back(page);
            }
        }
        parallelFor(due.size(), [&](std::size_t at) {
            m_progress.check();
            const Index first = m_graph.nodesBefore(due[at]);
            const Index end = first + static_cast<Index>(m_graph.nodesOfPage(due[at]).size());
            m_result.tallies[due[at]] = std::make_shared<const Tally>(tallier.tally(m_graph.nodesAt(first, end)));
        });
    }

    void addUp()
    {
        Tally all;
        all.compute.reserve(std::transform_reduce(m_result.tallies.begin(), m_result.tallies.end(), std::size_t{0},
                                                  std::plus(), [](const auto& each) { return each->compute.size(); }));
        for (const auto& each : m_result.tallies)
            all.append(*each);
        for (Index at = 0; at < m_result.iterations.size(); ++at) {
            m_result.iterations[at].measured = all.iterations[at].measured.ops.length();
            m_result.iterations[at].replayed = all.iterations[at].replayed.ops.length();
        }
        all.span.begin = m_graph.begin == noTime ? all.span.begin : std::min(all.span.begin, m_graph.begin);
        m_result.whole.measured = all.span.length();
        m_result.diverges = all.diverges;
        m_result.divergence = 2 * all.halfDivergence;
        addBreakdown(all.compute, all.communication);
    }

    void add(Nanos Timing::*field, Index iteration, Nanos length)
    {
        m_result.whole.*field += length;
        if (iteration != none)
            m_result.iterations[iteration].*field += length;
    }

    void addBreakdown(std::vector<Interval>& compute, std::vector<Interval>& communication)
    {
        flatten(compute);
        flatten(communication);
        for (const Interval& interval : compute)
            add(&Timing::compute, interval.iteration, interval.length());
        for (const Interval& interval : communication) {
            Nanos exposed = interval.length();
            auto hiding = std::ranges::upper_bound(compute, interval.begin, {}, &Interval::end);
            for (; hiding != compute.end() && hiding->begin < interval.end; ++hiding)
                exposed -= std::min(hiding->end, interval.end) - std::max(hiding->begin, interval.begin);
            add(&Timing::communication, interval.iteration, interval.length());
            add(&Timing::exposedCommunication, interval.iteration, exposed);
        }
    }

    const ReplayInput& m_input;
    const Graph& m_graph;
    const std::optional<EarlierReplay>& m_earlier;
    const Progress& m_progress;
    std::vector<bool> m_alike; ///< By page: whether its figures are those of the earlier replay.
    Replay m_result;
};

} // namespace

bool Replay::isCritical(NodeIndex node) const
{
    const Index page = node >> Graph::pageBits;
    return page < passages.size() && passages[page].ops[node - Graph::firstOfPage(page)];
}

Replay replayGraph(const ReplayInput& input, std::optional<Finishes> finishes,
                   const std::optional<EarlierReplay>& earlier, const Progress& progress)
{
    return Replayer(input, earlier, progress).run(std::move(finishes));
}

} // namespace tracemend
