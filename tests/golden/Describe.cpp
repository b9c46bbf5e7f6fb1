#include "tests/golden/Describe.h"

#include "core/graph/GraphFaults.h"
#include "core/job/Job.h"

#include <fmt/format.h>

namespace tracemend::test {
namespace {

/// One item of a section, and the same with all left out that differs between the kernels of a run.
struct Entry {
    std::string text;
    std::string shape = text;
};

/// Of many neighbours with one shape, only the first and the last are written.
std::string section(const char* title, const std::vector<Entry>& entries)
{
    constexpr std::ptrdiff_t longestRun = 5;
    std::string text = fmt::format("{}{}\n", title, entries.empty() ? ": none" : "");
    for (auto first = entries.begin(); first != entries.end();) {
        const auto differs = [&](const Entry& entry) { return entry.shape != first->shape; };
        const std::ptrdiff_t run = std::find_if(first, entries.end(), differs) - first;
        text += "  " + first->text + '\n';
        if (run > longestRun) {
            text += fmt::format("  ... {} more like it\n", run - 2);
            first += run - 1;
        } else {
            ++first;
        }
    }
    return text;
}

std::string micros(Nanos time)
{
    return fmt::format("{}", static_cast<double>(time) / microsecond);
}

const char* wordFor(Evidence evidence)
{
    switch (evidence) {
    case Evidence::None:
        return "no event";
    case Evidence::RecordId:
        return "rf_id";
    case Evidence::SequenceNumber:
        return "sequence number";
    case Evidence::Structure:
        return "name and order";
    case Evidence::OwnEvent:
        return "own event";
    case Evidence::Stored:
        return "stored";
    case Evidence::Correlation:
        return "correlation";
    case Evidence::Flow:
        return "flow";
    case Evidence::ExternalId:
        return "External id";
    case Evidence::LaunchOrder:
        return "order of launch";
    case Evidence::Neighbours:
        return "neighbours";
    case Evidence::ByHand:
        return "by hand";
    }
    return "";
}

std::string problemsText(const char* title, const Problems& problems)
{
    std::vector<Entry> entries;
    for (const Problem& problem : problems)
        entries.push_back({fmt::format("{} {}: {}", describe(problem.severity), problem.kindName(), problem.title)});
    return section(title, entries);
}

class RankText {
public:
    explicit RankText(const Model& model) : m_model(model), m_ops(model.state.ops)
    {
        for (OpIndex op{0}; op < m_ops.size(); ++op) {
            if (m_ops[op].timed() && !m_ops[op].onDevice())
                m_zero = std::min(m_zero, m_ops[op].start);
        }
        if (m_zero == maxTime)
            m_zero = 0;
    }

    std::string text() const
    {
        return section("links", links()) + section("communication", communication()) + section("nodes", nodes());
    }

private:
    std::string at(Nanos time) const { return time == noTime ? "" : "@" + micros(time - m_zero); }
    std::string trackName(TrackIndex track) const
    {
        return track == none ? "no track" : m_model.trace->tracks[track].label;
    }

    std::string opName(OpIndex index) const
    {
        const Op& op = m_ops[index];
        if (op.isRoot())
            return op.kind == OpKind::Process ? "[process]" : "[" + trackName(op.track) + "]";
        return m_model.state.name(index) + at(op.start);
    }

    std::string nodeName(const Node& node) const
    {
        switch (node.role) {
        case NodeRole::Op:
            return opName(node.op);
        case NodeRole::Gap:
            if (const OpIndex op = operatorAround(m_model, node); op != none)
                return m_model.state.name(op) + " continued" + at(node.start);
            return "[gap]" + at(node.start);
        case NodeRole::Backlog:
            return "[backlog]" + at(node.start);
        case NodeRole::CommPart:
            return fmt::format("{} part {}", opName(node.op), node.part());
        }
        return "";
    }

    std::string linkOf(OpIndex index) const
    {
        const Op& op = m_ops[index];
        if (op.outside)
            return "outside the overlap of the traces";
        if (op.kind == OpKind::EventOnly)
            return "no host record";
        if (!op.onDevice())
            return wordFor(op.evidence);
        if (op.parent == none)
            return "no launcher";
        return fmt::format("launched by {}, {}", opName(op.parent), wordFor(op.evidence));
    }

    std::vector<Entry> links() const
    {
        std::vector<Entry> entries;
        for (OpIndex op{0}; op < m_ops.size(); ++op) {
            if (!m_ops[op].isRoot())
                entries.push_back({opName(op) + ": " + linkOf(op), m_model.state.name(op) + linkOf(op)});
        }
        return entries;
    }

    std::vector<Entry> communication() const
    {
        std::vector<Entry> entries;
        for (const Comm& comm : m_model.state.comms) {
            const std::string group = comm.group.empty() ? "unknown" : comm.group;
            entries.push_back({fmt::format("{}: {}, group {}", opName(comm.op), comm.summary(), group)});
        }
        return entries;
    }

    std::vector<Entry> nodes() const
    {
        std::vector<Entry> entries;
        NodeIndex previous = none;
        m_model.graph.forEachNode([&](NodeIndex index, const Node& node, std::span<const Edge> edges) {
            const std::string name = nodeName(node);
            const bool isRoot = node.role == NodeRole::Op && m_ops[node.op].isRoot();
            const std::string facts =
                isRoot ? "" : fmt::format(": {} us on {}", micros(node.duration), trackName(node.track));
            Entry entry{name + facts, name.substr(0, name.rfind('@')) + facts};

            // The order of the edges into a node has no meaning.
            std::vector<Edge> sorted(edges.begin(), edges.end());
            std::ranges::sort(sorted, {}, &Edge::from);
            for (const Edge& edge : sorted) {
                const char* lists = !edge.control ? "data" : edge.data ? "control and data" : "control";
                const std::string why = fmt::format("{}, {}, {}", describe(edge.kind), describe(edge.origin), lists);
                const std::string from = nodeName(m_model.graph.node(edge.from));
                entry.text += fmt::format("\n      <- {:<36} {}", from, why);
                entry.shape += (edge.from == previous ? "previous" : from) + why;
            }
            entries.push_back(entry);
            previous = index;
        });
        return entries;
    }

    const Model& m_model;
    const OpRows& m_ops;
    Nanos m_zero = maxTime; ///< The start of the first operator.
};

} // namespace

std::string describeTraces(const std::filesystem::path& folder)
{
    const Path repairsFile = folder / "repairs.json";
    // Scenarios are written anew each time, so the fingerprints in the file are not compared.
    RepairsFile repairs{{}, exists(repairsFile) ? RepairsFile::read(repairsFile).repairs : Repairs()};
    Progress progress;
    std::vector<std::shared_ptr<const RankSummary>> summaries;
    std::vector<std::string> texts;
    const Inputs inputs = findInputs(std::vector{folder});
    for (const RankInput& input : inputs.ranks) {
        const AnalysisPtr analysis = openRank(input, repairs, {}, progress);
        if (const auto faults = findGraphFaults(*analysis->model); !faults.empty())
            throw std::logic_error(faults.front());
        summaries.push_back(analysis->summary);
        texts.push_back(RankText(*analysis->model).text());
    }

    const bool alone = texts.size() == 1;
    const JobDiagnostics diagnostics = checkJob(summaries, repairs.repairs, Target::Chakra, alone);
    if (alone)
        return texts[0] + problemsText("problems", diagnostics.ofRank[0]);
    std::string text;
    for (std::size_t at = 0; at < texts.size(); ++at)
        text += fmt::format("== rank {}\n{}{}\n", inputs.ranks[at].rank, texts[at],
                            problemsText("problems", diagnostics.ofRank[at]));
    return text + problemsText("problems between ranks", diagnostics.betweenRanks);
}

} // namespace tracemend::test
