#include "core/diagnose/Problem.h"

#include "core/base/Assert.h"
#include "core/base/Text.h"

namespace tracemend {

#define CAPTURE_SCRIPT "Our capture script does this: tracemend-cli capture-script."

CatalogueEntry catalogue(ProblemKind kind)
{
    switch (kind) {
    case ProblemKind::ForkedWriters:
        return {"forked-writers", Severity::Error,
                "Stop the observer in DataLoader workers, or start them with "
                "multiprocessing_context=\"spawn\". " CAPTURE_SCRIPT};
    case ProblemKind::DuplicateId:
        return {"duplicate-id", Severity::Error,
                "Give each rank its own host trace file, and keep forked workers out of it. " CAPTURE_SCRIPT};
    case ProblemKind::Cycle:
        return {"cycle", Severity::Error,
                "Open the original host and device traces: the graph that Tracemend builds from them has no cycle."};
    case ProblemKind::Deadlock:
        return {"deadlock", Severity::Error,
                "Export from the original host and device traces, with the same iterations on every rank."};
    case ProblemKind::DanglingDependency:
        return {"dangling-dependency", Severity::Error,
                "Export from the original host and device traces where you have them."};
    case ProblemKind::DifferentRuns:
        return {"different-runs", Severity::Warning, "Record both traces in the same run. " CAPTURE_SCRIPT};
    case ProblemKind::WindowMismatch:
        return {"window-mismatch", Severity::Warning,
                "Start and stop both traces together, and give the profiler's schedule repeat=1. " CAPTURE_SCRIPT};
    case ProblemKind::DamagedJson:
        return {"damaged-json", Severity::Warning,
                "Keep quotes, backslashes and line breaks out of annotation names: PyTorch does not escape them."};
    case ProblemKind::TruncatedFile:
        return {"truncated-file", Severity::Warning,
                "Call unregister_callback() on the observer, also after an exception: stop() does not finish the "
                "file. " CAPTURE_SCRIPT};
    case ProblemKind::MissingParent:
        return {"missing-parent", Severity::Warning,
                "Start and stop recording between steps, outside any record_function. " CAPTURE_SCRIPT};
    case ProblemKind::UnlinkedKernel:
        return {"unlinked-kernel", Severity::Warning,
                "Synchronize the device just before recording begins. " CAPTURE_SCRIPT};
    case ProblemKind::MissingLaunch:
        return {"missing-launch", Severity::Warning,
                "Record fewer steps: the profiler drops events when its buffers are full."};
    case ProblemKind::NoValidTimestamp:
        return {"no-valid-timestamp", Severity::Warning,
                "Record without the CUPTI range profiler, and warm the profiler up for a step. " CAPTURE_SCRIPT};
    case ProblemKind::ClockSkew:
        return {"clock-skew", Severity::Warning, "Record fewer steps: the two clocks drift apart over a long capture."};
    case ProblemKind::UnmatchedHostOp:
        return {"unmatched-host-op", Severity::Warning,
                "Record CPU activity on every thread, over the same steps as the observer."};
    case ProblemKind::UnmatchedEvent:
        return {"unmatched-event", Severity::Warning,
                "Check that the disk had room: the observer loses records in silence when a write fails."};
    case ProblemKind::MissingMetadata:
        return {"missing-metadata", Severity::Warning,
                "Warm the profiler up for a step, so that every operator has its activity. " CAPTURE_SCRIPT};
    case ProblemKind::MissingDeviceWork:
        return {"missing-device-work", Severity::Warning,
                "Record device activity over fewer steps, and synchronize before recording stops. " CAPTURE_SCRIPT};
    case ProblemKind::UnreadEvents:
        return {"unread-events", Severity::Warning,
                "Record with a profiler that links each device task to its launch."};
    case ProblemKind::MissingTrace:
        return {"missing-trace", Severity::Warning,
                "Record both traces on every rank, with the device among the profiler's activities. " CAPTURE_SCRIPT};
    case ProblemKind::SeveralProcesses:
        return {"several-processes", Severity::Warning,
                "Run one process for each device, and give each its own trace files. " CAPTURE_SCRIPT};
    case ProblemKind::LostCommunication:
        return {"lost-communication", Severity::Warning,
                "Record fewer steps, and synchronize before recording stops: the profiler drops events when its "
                "buffers are full."};
    case ProblemKind::IncompleteCommunication:
        return {"incomplete-communication", Severity::Warning,
                "Record both traces, with record_shapes=True. " CAPTURE_SCRIPT};
    case ProblemKind::PossibleCommunication:
        return {"possible-communication", Severity::Warning,
                "Record all ranks, so that their timing can tell, and save the rule with --save-repairs."};
    case ProblemKind::RankMismatch:
        return {"rank-mismatch", Severity::Warning, "Record every rank, over the same steps. " CAPTURE_SCRIPT};
    case ProblemKind::ConflictingRepair:
        return {"conflicting-repair", Severity::Warning,
                "Look at the problems after each repair: any one can be undone or switched off."};
    case ProblemKind::ReplayMismatch:
        return {"replay-mismatch", Severity::Warning,
                "Record with enable_cuda_sync_events=True, so that waits need not be inferred. " CAPTURE_SCRIPT};
    case ProblemKind::UnexplainedWait:
        return {"unexplained-wait", Severity::Warning,
                "Record with enable_cuda_sync_events=True, on a device that nothing else uses. " CAPTURE_SCRIPT};
    case ProblemKind::SimulatorMismatch:
        return {"simulator-mismatch", Severity::Warning,
                "No recording avoids this: the limit is the simulator's. check --scale predicts a change without it."};
    case ProblemKind::UncertainHardware:
        return {"uncertain-hardware", Severity::Warning,
                "Record all ranks, with record_shapes=True, at the sizes of the real job."};
    case ProblemKind::ConfigurationMismatch:
        return {"configuration-mismatch", Severity::Error, "Give each number of ranks a prefix of its own."};
    case ProblemKind::SkippedRepair:
        return {"skipped-repair", Severity::Warning, "Make the repair again, and switch the old one off."};
    }
    TRACEMEND_UNREACHABLE();
}

#undef CAPTURE_SCRIPT

Problem::Problem(ProblemKind of, std::size_t affected, std::string what, std::string why)
    : kind(of), severity(catalogue(of).severity), count(affected), title(std::move(what)), cause(std::move(why)),
      advice(catalogue(of).advice)
{
}

std::string Problem::likeness() const
{
    return withoutNumbers(describe(severity) + title);
}

std::string Problem::message() const
{
    return title + ". " + cause + (suggestion.text.empty() ? "" : " Suggested: " + suggestion.text + ".");
}

namespace {

/// A warning is known by its title, which has its count, and by where its first op lies.
std::string identityOf(const Problem& problem)
{
    if (problem.ops.empty() || problem.locations.empty())
        return problem.title;
    return problem.title + " @" + std::to_string(problem.locations[0].offset);
}

} // namespace

Repair makeAcceptance(const Problem& problem)
{
    Repair repair = makeAccept(problem.rank, std::string(problem.kindName()));
    std::get<action::Accept>(repair.action).only = identityOf(problem);
    return repair;
}

bool isAccepted(const Problem& problem, const std::vector<action::Accept>& accepted)
{
    const auto settles = [&](const action::Accept& accept) {
        return accept.problem == problem.kindName() && (!accept.only || *accept.only == identityOf(problem));
    };
    return problem.severity == Severity::Warning && std::ranges::any_of(accepted, settles);
}

const char* describe(Severity severity)
{
    return severity == Severity::Error ? "error" : "warning";
}

bool anyError(const Problems& problems)
{
    return std::ranges::count(problems, Severity::Error, &Problem::severity) > 0;
}

void sortProblems(Problems& problems)
{
    std::ranges::stable_sort(problems, {},
                             [](const Problem& problem) { return std::pair(problem.severity, problem.kind); });
}

} // namespace tracemend
