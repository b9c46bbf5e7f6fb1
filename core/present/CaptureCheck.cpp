#include "core/present/CaptureCheck.h"
#include <mutex>

namespace tracemend {
namespace {

std::vector<Index> iterationsOf(const Model& model, const Problem& problem)
{
    std::set<Index> found;
    for (const OpIndex op : problem.ops)
        found.insert(model.iterationOf(op));
    found.erase(none);
    return {found.begin(), found.end()};
}

} // namespace

Repairs withoutTrimming(const Repairs& repairs)
{
    Repairs rest = repairs;
    std::erase_if(rest, [](const Repair& repair) { return repair.as<action::SetTrim>(); });
    if (const auto* set = lastEnabled<action::SetTrim>(repairs); set && !set->trim.annotation.empty())
        rest.push_back(makeTrim({set->trim.annotation}));
    return rest;
}

CaptureCheck checkCapture(const Inputs& inputs, const Repairs& repairs, Progress& progress)
{
    CaptureCheck check{withoutTrimming(repairs)};
    std::mutex mutex;
    std::map<std::pair<int, std::string>, std::vector<Index>> places; // by rank and title
    JobOptions options;
    options.inspect = [&](const AnalysisPtr& analysis) {
        const std::lock_guard lock(mutex);
        for (const Problem& problem : analysis->summary->problems)
            places[{problem.rank, problem.title}] = iterationsOf(*analysis->model, problem);
    };
    const JobDiagnostics diagnostics = runJob(inputs, {{}, check.repairs}, options, progress).diagnostics;

    check.typical = diagnostics.steps.typical;
    for (const auto& rank : diagnostics.ranks)
        check.iterations[rank->rank] = rank->iterations;
    for (Problem& problem : diagnostics.allProblems()) {
        problem.ops = {};
        const std::vector<Index>& iterations = places[{problem.rank, problem.title}];
        check.findings.push_back({std::move(problem), iterations});
    }
    std::ranges::stable_sort(check.findings, {},
                             [](const CaptureCheck::Finding& each) { return each.problem.severity; });
    return check;
}

} // namespace tracemend
