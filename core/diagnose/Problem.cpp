#include "core/diagnose/Problem.h"

namespace tracemend {
namespace {

#define CAPTURE_SCRIPT "The script that `tracemend-cli capture-script` prints does this."

constexpr CatalogueEntry entries[problemKindCount] = {
    {"forked-writers", Severity::Error,
     "Stop the observer in DataLoader workers, or start them with multiprocessing_context=\"spawn\". " CAPTURE_SCRIPT},
    {"duplicate-id", Severity::Error,
     "Give each rank its own host trace file, and keep forked workers out of it. " CAPTURE_SCRIPT},
    {"cycle", Severity::Error,
     "Open the original host and device traces: the graph that Tracemend builds from them has no cycle."},
    {"dangling-dependency", Severity::Error, "Export from the original host and device traces where you have them."},
    {"different-runs", Severity::Warning, "Record both traces in the same run. " CAPTURE_SCRIPT},
    {"window-mismatch", Severity::Warning,
     "Start and stop both traces together, and give the profiler's schedule repeat=1. " CAPTURE_SCRIPT},
    {"damaged-json", Severity::Warning,
     "Keep quotes, backslashes and line breaks out of annotation names: PyTorch does not escape them."},
    {"truncated-file", Severity::Warning,
     "Call unregister_callback() on the observer, also after an exception: stop() does not finish the "
     "file. " CAPTURE_SCRIPT},
    {"missing-parent", Severity::Warning,
     "Start and stop recording between steps, outside any record_function. " CAPTURE_SCRIPT},
    {"unlinked-kernel", Severity::Warning, "Synchronize the device just before recording begins. " CAPTURE_SCRIPT},
    {"missing-launch", Severity::Warning, "Record fewer steps: the profiler drops events when its buffers are full."},
    {"no-valid-timestamp", Severity::Warning,
     "Record without the CUPTI range profiler, and warm the profiler up for a step. " CAPTURE_SCRIPT},
    {"clock-skew", Severity::Warning, "Record fewer steps: the two clocks drift apart over a long capture."},
    {"unmatched-host-op", Severity::Warning,
     "Record CPU activity on every thread, over the same steps as the observer."},
    {"unmatched-event", Severity::Warning,
     "Check that the disk had room: the observer loses records in silence when a write fails."},
    {"missing-metadata", Severity::Warning,
     "Warm the profiler up for a step, so that every operator has its activity. " CAPTURE_SCRIPT},
    {"missing-device-work", Severity::Warning,
     "Record device activity over fewer steps, and synchronize before recording stops. " CAPTURE_SCRIPT},
    {"incomplete-communication", Severity::Warning, "Record both traces, with record_shapes=True. " CAPTURE_SCRIPT},
    {"rank-mismatch", Severity::Warning, "Record every rank, over the same steps. " CAPTURE_SCRIPT},
    {"conflicting-repair", Severity::Warning,
     "Look at the problems after each repair: any one can be undone or switched off."},
    {"replay-mismatch", Severity::Warning,
     "Record with enable_cuda_sync_events=True, so that waits need not be inferred. " CAPTURE_SCRIPT},
    {"skipped-repair", Severity::Warning, "Make the repair again, and switch the old one off."},
};

#undef CAPTURE_SCRIPT

} // namespace

const CatalogueEntry& catalogue(ProblemKind kind)
{
    return entries[static_cast<std::size_t>(kind)];
}

Problem::Problem(ProblemKind of, std::size_t affected, std::string what, std::string why)
    : kind(of), severity(catalogue(of).severity), count(affected), title(std::move(what)), cause(std::move(why)),
      advice(catalogue(of).advice)
{
}

std::string Problem::message() const
{
    return title + ". " + cause + (suggestion.text.empty() ? "" : " Suggested: " + suggestion.text + ".");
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
