#include "core/job/Report.h"

#include "core/base/Format.h"
#include "core/base/Text.h"
#include "core/job/FigureTexts.h"
#include "core/job/MultiRankReport.h"
#include "core/job/SimulatorReport.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace tracemend {
namespace {

/// Lists what is alike together, in the order of each list's first item. `keyOf` gives a text, whose numbers are
/// ignored.
template <typename Item, typename KeyOf>
std::vector<std::vector<const Item*>> groupAlike(const std::vector<Item>& items, bool apart, KeyOf keyOf)
{
    std::vector<std::vector<const Item*>> groups;
    std::map<std::string, std::size_t> known;
    for (const Item& item : items) {
        const auto [group, isNew] = known.try_emplace(withoutNumbers(keyOf(item)), groups.size());
        if (isNew || apart)
            groups.push_back({&item});
        else
            groups[group->second].push_back(&item);
    }
    return groups;
}

/// "rank 1" or "ranks 0-3, 6"
template <typename Item>
std::string ranksText(const std::vector<const Item*>& items)
{
    std::set<int> ranks;
    for (const Item* item : items)
        ranks.insert(item->rank);
    return (ranks.size() == 1 ? "rank " : "ranks ") + rangesText({ranks.begin(), ranks.end()});
}

std::vector<std::vector<const Problem*>> groupProblems(const Problems& problems, bool apart)
{
    return groupAlike(problems, apart, std::mem_fn(&Problem::likeness));
}

/// "1 error and 2 warnings", in which one problem of many ranks counts once. Empty if there is none.
std::string tallyText(const JobDiagnostics& diagnostics)
{
    const Problems problems = diagnostics.allProblems();
    std::map<Severity, std::size_t> counts;
    for (const auto& group : groupProblems(problems, false))
        ++counts[group.front()->severity];
    std::vector<std::string> parts;
    for (const auto& [severity, count] : counts)
        parts.push_back(counted(count, describe(severity)));
    return fmt::format("{}", fmt::join(parts, " and "));
}

class TextReport {
public:
    TextReport(const JobResult& result, bool verbose)
        : m_result(result), m_diagnostics(result.diagnostics), m_verbose(verbose)
    {
    }

    std::string run()
    {
        addVerdict();
        if (m_verbose) {
            for (std::size_t at = 0; at < m_diagnostics.ranks.size(); ++at)
                addRank(*m_diagnostics.ranks[at], m_diagnostics.counts[at]);
            m_text += multiRankText(m_diagnostics.multiRank);
        } else {
            addTable();
            addIterations(*m_diagnostics.ranks.front());
        }
        addNotes();
        addProblems();
        addRepairs();
        addAdaptations();
        addFiles();
        m_text += simulatorText(m_result, m_verbose);
        return m_text + closingText(m_result) + '\n';
    }

private:
    template <typename... Values>
    void line(fmt::format_string<Values...> format, Values&&... values)
    {
        m_text += fmt::format(format, std::forward<Values>(values)...) + '\n';
    }

    void addVerdict()
    {
        const std::string ranks = counted(m_diagnostics.ranks.size(), "rank");
        const std::string tally = tallyText(m_diagnostics);
        if (m_diagnostics.anyError())
            line("{} cannot be exported yet: {}.", ranks, tally);
        else
            line("{} {}{}.", ranks, m_result.written.empty() ? "can be exported" : "written",
                 tally.empty() ? "" : ", with " + tally);
        if (const std::string step = stepText(m_diagnostics.steps); !step.empty())
            line("{} {}", step, m_diagnostics.stepAnalysis.verdict);
        if (const auto& faster = m_diagnostics.steps.predictedIfFaster; !faster.empty() && m_result.written.empty())
            line("With the host, compute or communication twice as fast: {}, {} or {}.",
                 durationText(faster.at(Faster::Host)), durationText(faster.at(Faster::Compute)),
                 durationText(faster.at(Faster::Communication)));
    }

    void addTable()
    {
        constexpr std::size_t mostRows = 8;
        constexpr std::string_view row = "{:>6}  {:>21}  {:>19}  {:>15}  {:>10}  {}";
        const auto share = [](const Counts& counts) {
            return counts.exported == counts.read ? grouped(counts.read)
                                                  : grouped(counts.exported) + " of " + grouped(counts.read);
        };
        line(row, "rank", "operators", "device ops", "communication", "nodes", "step");
        std::map<std::string, std::size_t> leftOut;
        for (std::size_t at = 0; at < m_diagnostics.ranks.size(); ++at) {
            const RankSummary& rank = *m_diagnostics.ranks[at];
            const RankCounts& counts = m_diagnostics.counts[at];
            if (at < mostRows)
                line(row, rank.rank, share(counts.operators), share(counts.deviceOps), share(counts.communication),
                     grouped(counts.nodes), meanStepText(rank));
            for (const Counts* each : {&counts.operators, &counts.deviceOps, &counts.communication}) {
                for (const auto& [reason, count] : each->leftOut)
                    leftOut[std::string(reason.text)] += count;
            }
        }
        if (m_diagnostics.ranks.size() > mostRows)
            line("   ...  and {} more, which --verbose lists", m_diagnostics.ranks.size() - mostRows);
        std::vector<std::string> reasons;
        for (const auto& [reason, count] : leftOut)
            reasons.push_back(grouped(count) + ' ' + reason);
        if (!reasons.empty())
            line("Not exported: {}.", fmt::join(reasons, "; "));
    }

    void addRank(const RankSummary& rank, const RankCounts& counts)
    {
        std::vector<std::string> files;
        for (const InputIdentity& input : rank.inputs)
            files.push_back(input.name);
        line("Rank {}: {}", rank.rank, fmt::join(files, " "));
        line("  operators:  {} of {} linked; {}", grouped(rank.linkedHostOps), grouped(rank.hostOps),
             countsText(counts.operators));
        line("  device ops: {} of {} linked; {}", grouped(rank.linkedDeviceOps), grouped(rank.deviceOps),
             countsText(counts.deviceOps));
        if (counts.communication.read > 0)
            line("  communication: {}", countsText(counts.communication));
        if (rank.timing.replayed > 0) {
            line("  {}; compute {}, communication {}, of it exposed {}", timingText(rank.timing),
                 durationText(rank.timing.compute), durationText(rank.timing.communication),
                 durationText(rank.timing.exposedCommunication));
            line("  critical path: host {}, compute {}, communication {}, gaps {}", durationText(rank.path.host),
                 durationText(rank.path.compute), durationText(rank.path.communication), durationText(rank.path.gaps));
            line("  {}\n  {}", knownText(rank.path), waitsText(rank.waits));
        }
        m_text += "  ";
        addIterations(rank);
    }

    void addIterations(const RankSummary& rank)
    {
        const std::size_t shownAtEachEnd = m_verbose ? rank.iterations.size() : 3;
        line("{}{}", counted(rank.iterations.size(), "iteration"),
             rank.annotation.empty() ? "" : ", marked by " + shortened(rank.annotation));
        bool skipped = false;
        for (std::size_t at = 0; at < rank.iterations.size(); ++at) {
            const IterationSummary& entry = rank.iterations[at];
            const bool isFirstKept = entry.kept && (at == 0 || !rank.iterations[at - 1].kept);
            if (at >= shownAtEachEnd && at + shownAtEachEnd < rank.iterations.size() && !isFirstKept &&
                !isTypical(at)) {
                if (!std::exchange(skipped, true))
                    line("   ...");
                continue;
            }
            skipped = false;
            if (!entry.iteration.read) {
                line("{:>6}  {}: not read", at, shortened(entry.iteration.name, 40));
                continue;
            }
            line("{:>6}  {}: {}, {}{}{}{}{}", at, shortened(entry.iteration.name, 40),
                 counted(entry.iteration.hostOps, "operator"), counted(entry.deviceOps, "device op"), timeOf(entry, at),
                 entry.iteration.partial ? "; partial" : "", isTypical(at) ? "; typical" : "",
                 entry.kept ? "" : "; not kept");
        }
    }

    bool isTypical(std::size_t at) const
    {
        return at == m_diagnostics.steps.typical && m_diagnostics.steps.each.size() > 2;
    }

    /// The rank's own where each rank is listed, and else the job's.
    std::string timeOf(const IterationSummary& entry, std::size_t at) const
    {
        if (entry.timing.measured == 0)
            return "";
        const std::vector<Step>& steps = m_diagnostics.steps.each;
        return "; " + (m_verbose || at >= steps.size() ? timingText(entry.timing) : durationText(steps[at].length()));
    }

    void addNotes()
    {
        const std::vector<std::string> notes = m_result.allNotes();
        for (const auto& group : groupAlike(notes, m_verbose, std::identity()))
            line("Note: {}{}", *group.front(),
                 group.size() > 1 ? fmt::format(" ({} more like this)", group.size() - 1) : "");
    }

    void addProblems()
    {
        for (const Problem& problem : m_diagnostics.betweenRanks)
            addProblem(problem, "");
        Problems ofRanks;
        for (const Problems& problems : m_diagnostics.ofRank)
            ofRanks.insert(ofRanks.end(), problems.begin(), problems.end());
        sortProblems(ofRanks);
        for (const auto& group : groupProblems(ofRanks, m_verbose)) {
            const Problem& first = *group.front();
            const bool areSame =
                std::ranges::all_of(group, [&](const Problem* each) { return each->title == first.title; });
            addProblem(first, fmt::format(" on {}{}", ranksText(group),
                                          areSame ? "" : fmt::format(", such as rank {}", first.rank)));
        }
    }

    void addProblem(const Problem& problem, const std::string& where)
    {
        line("{} [{}]{}: {}.\n    {}", describe(problem.severity), problem.kindName(), where, problem.title,
             problem.cause);
        const std::size_t located = std::min<std::size_t>(problem.locations.size(), m_verbose ? 3 : 1);
        for (const Location& location : std::span(problem.locations).first(located))
            line("    at {}, byte {}: {}", location.file, location.offset, location.note);
        if (!problem.suggestion.text.empty())
            line("    Suggested: {}{}.", problem.suggestion.text, problem.suggestion.automatic ? " (--fix auto)" : "");
        if (m_advised.insert(problem.advice).second)
            line("    Next time: {}", problem.advice);
    }

    void addRepairs()
    {
        Repairs enabled = m_result.repairs.repairs;
        std::erase_if(enabled, [](const Repair& repair) { return !repair.enabled; });
        // A repair for all ranks is the user's own rule, so each is listed.
        const auto keyOf = [](const Repair& repair) { return repair.label; };
        for (const auto& group : groupAlike(enabled, m_verbose, keyOf)) {
            const Repair& first = *group.front();
            if (first.forAllRanks()) {
                for (const Repair* each : group)
                    line("Repair: {}", printable(each->label));
                continue;
            }
            const bool areSame =
                std::ranges::all_of(group, [&](const Repair* each) { return each->label == first.label; });
            line("Repair on {}: {}{}", ranksText(group), printable(first.label),
                 areSame ? "" : fmt::format(", and {} more like it", group.size() - 1));
        }
    }

    void addAdaptations()
    {
        constexpr std::size_t mostListed = 2;
        if (!m_verbose && m_result.adaptations.size() > mostListed)
            return line("Adapted in {} ways, which --verbose lists.", m_result.adaptations.size());
        for (const auto& [what, count] : m_result.adaptations)
            line("Adapted ({}): {}", grouped(count), what);
    }

    void addFiles()
    {
        const std::vector<Path>& written = m_result.written;
        if (written.empty())
            return;
        if (m_verbose || written.size() <= 2) {
            for (const Path& path : written)
                line("Wrote {}", printable(path.string()));
        } else {
            line("Wrote {} and {} beside it", printable(written.front().string()),
                 counted(written.size() - 1, "more file"));
        }
        if (m_result.target == Target::Chakra && written.front().extension() == ".et")
            line("For ETs that ASTRA-sim runs, export with --target astra-sim.");
    }

    const JobResult& m_result;
    const JobDiagnostics& m_diagnostics;
    bool m_verbose;
    std::string m_text;
    std::set<std::string_view> m_advised;
};

} // namespace

std::string closingText(const JobResult& result)
{
    const std::string tally = tallyText(result.diagnostics);
    const std::vector<std::string> caveats = result.caveats().texts();
    const std::string read = result.iterationsReadText();
    const std::string where = read.empty() ? "" : " in " + read;
    if (caveats.empty())
        return (tally.empty() ? "No problems" : tally) + where + '.';
    return fmt::format("{}Not all is as measured: {}.", tally.empty() ? "" : tally + where + ". ",
                       fmt::join(caveats, "; "));
}

std::string reportText(const JobResult& result, bool verbose)
{
    return TextReport(result, verbose).run();
}

} // namespace tracemend
