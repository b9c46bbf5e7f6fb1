#include "core/diagnose/Diagnosis.h"

#include "core/base/Format.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

std::string streamsOf(const Diagnosis& diagnosis, const std::vector<OpIndex>& ops)
{
    std::set<TrackIndex> tracks;
    for (const OpIndex op : ops)
        tracks.insert(diagnosis.ops[op].track);
    return tracks.size() == 1 ? shortened(diagnosis.trace.tracks[*tracks.begin()].label)
                              : counted(tracks.size(), "stream");
}

/// True if the traces have so little in common that nothing else about their links is worth saying.
bool checkRuns(Diagnosis& diagnosis)
{
    const LinkFindings& findings = diagnosis.trace.findings;
    if (findings.otherStep && !findings.differentRuns()) {
        Problem& problem =
            diagnosis.add(ProblemKind::DifferentRuns, {}, "The two traces recorded different steps",
                          "Their sequence numbers differ. The steps agree one to one, so they were linked by "
                          "structure: the tensors are those of one step, and the times those of another.");
        problem.count = diagnosis.hostOps;
        diagnosis.suggestAccepting(problem, "accept the links");
    }
    if (!diagnosis.trace.traits.isPair || !findings.differentRuns())
        return false;
    const std::size_t events = diagnosis.linkedHostOps + diagnosis.outsideEvents + diagnosis.unrecorded.size();
    const std::size_t agreeing = diagnosis.linkedHostOps - diagnosis.takenFromEvents.size();
    const std::size_t records = diagnosis.hostOps - diagnosis.takenFromEvents.size();
    const bool unrelated = 2 * agreeing <= std::min(records, events);
    Problem& problem =
        diagnosis.add(ProblemKind::DifferentRuns, {}, "The two traces come from different runs",
                      fmt::format("The host trace has pid {} and the device trace pid {}. {} of {} agree by {}{}",
                                  shortened(findings.hostPid), shortened(findings.devicePid), grouped(agreeing),
                                  counted(records, "operator"), findings.idsTrusted ? "id" : "structure",
                                  unrelated ? ", so they are not runs of one program." : "."));
    problem.count = diagnosis.hostOps;
    diagnosis.suggestAccepting(problem, "accept the links");
    if (unrelated) {
        problem.severity = Severity::Error;
        problem.suggestion = {"open the device trace of the same run, or either trace alone", {}, false};
    }
    return unrelated;
}

void checkWindows(Diagnosis& diagnosis)
{
    const std::size_t outside = diagnosis.outsideHost.size() + diagnosis.outsideEvents + diagnosis.outsideDeviceOps;
    const bool apart = diagnosis.trace.traits.isPair && diagnosis.linkedHostOps == diagnosis.linkedAnnotations &&
                       !diagnosis.outsideHost.empty();
    if (outside == 0 || (diagnosis.model.state.trimmedToOverlap && !apart))
        return;
    std::string cause =
        fmt::format("The host trace alone has {}; the device trace alone has {} and {}.",
                    counted(diagnosis.outsideHost.size(), "operator"), counted(diagnosis.outsideEvents, "operator"),
                    counted(diagnosis.outsideDeviceOps, "device op"));
    if (apart && diagnosis.outsideEvents == 0)
        cause = "The device trace holds no operator. A profiler schedule with no repeat limit does this: it starts "
                "another cycle as the loop ends, "
                "and that empty last cycle overwrites the device trace. So does recording without CPU activity. " +
                cause;
    else if (apart)
        cause = "The traces cover different steps, as when a repeating schedule overwrites the device trace with a "
                "later cycle. " +
                cause;
    else
        cause += " Only the overlap is linked and exported.";
    if (diagnosis.trace.findings.lookAlike)
        cause += " With no ids, sequence numbers or step names to go by, taking the first of several like iterations "
                 "is a guess.";
    Problem& problem =
        diagnosis.add(ProblemKind::WindowMismatch, diagnosis.outsideHost,
                      apart ? "The two traces share no operator" : "The two traces cover different steps", cause);
    problem.count = outside;
    diagnosis.suggest(problem, "trim to the overlap",
                      Repair{action::TrimToOverlap(), "Trim to what both traces recorded"});
    if (apart) {
        problem.severity = Severity::Error;
        problem.suggestion = {"record again with repeat=1, or open the host trace alone", {}, false};
    }
}

void checkOperators(Diagnosis& diagnosis)
{
    if (const std::size_t count = diagnosis.unmatched.size(); count > 0) {
        Problem& problem = diagnosis.add(
            ProblemKind::UnmatchedHostOp, diagnosis.unmatched, countedHave(count, "operator") + " no timed event",
            "The device trace has no event that agrees in name and place. Such an operator is exported as "
            "untimed, and its time stays with its neighbours.");
        diagnosis.suggestAccepting(problem, fmt::format("export {} untimed", pronoun(count)));
    }
    if (const std::size_t count = diagnosis.unrecorded.size(); count > 0) {
        Problem& problem = diagnosis.add(
            ProblemKind::UnmatchedEvent, diagnosis.unrecorded, countedHave(count, "timed operator") + " no host record",
            "A record with no time lies at its place, and may be its own. Until the two are matched, the event is left "
            "out; its time and its kernels go to the operator around it.");
        diagnosis.suggestAccepting(problem, fmt::format("leave {} out", pronoun(count)));
    }
    if (const std::size_t count = diagnosis.takenFromEvents.size(); count > 0) {
        Problem& problem = diagnosis.add(
            ProblemKind::UnmatchedEvent, diagnosis.takenFromEvents,
            countedHave(count, "timed operator") + " no host record",
            "The host trace lost records in the middle. Such an operator is exported from its event, with its time and "
            "its kernels, but without its tensors.");
        diagnosis.suggestAccepting(problem, fmt::format("export {} so", pronoun(count)));
    }
}

OpIndex mainRoot(const Trace& trace)
{
    const auto main = std::ranges::find_if(trace.tracks, [](const Track& track) { return track.root != none; });
    return main == trace.tracks.end() ? trace.process : main->root;
}

void checkUnlinked(Diagnosis& diagnosis)
{
    std::vector<bool> hasLinked(diagnosis.trace.tracks.size());
    for (const TrackIndex track :
         diagnosis.unlinked.empty() ? std::vector<TrackIndex>() : diagnosis.model.schedule->streams)
        hasLinked[track] = std::ranges::any_of(diagnosis.model.schedule->byTrack[track],
                                               [](const auto& slot) { return slot.thread != none; });
    // By cause, by whether a neighbour in the stream has a launcher, and by whether dropping would lose communication.
    std::map<std::tuple<UnlinkCause, bool, bool>, std::vector<OpIndex>> groups;
    for (const OpIndex op : diagnosis.unlinked) {
        const UnlinkCause found = diagnosis.trace.launch(op).cause;
        const UnlinkCause cause = found == UnlinkCause::None ? UnlinkCause::ByHand : found;
        const bool ofThisCapture = cause != UnlinkCause::BeforeRecording;
        const bool attachable = ofThisCapture && hasLinked[diagnosis.ops[op].track];
        const bool mustStay = ofThisCapture && !attachable && !diagnosis.model.state.commsOf(op).empty();
        groups[{cause, attachable, mustStay}].push_back(op);
    }
    for (const auto& [key, ops] : groups) {
        const auto [cause, attachable, mustStay] = key;
        const bool early = cause == UnlinkCause::BeforeRecording;
        Problem& problem =
            diagnosis.add(ProblemKind::UnlinkedKernel, ops,
                          fmt::format("{} on {} {} no launcher: {}", counted(ops.size(), "kernel"),
                                      streamsOf(diagnosis, ops), ops.size() == 1 ? "has" : "have", describe(cause)),
                          early ? "Such work belongs to the iteration before the capture. It is left out, and the time "
                                  "that it kept the device busy is exported as backlog."
                                : "No launch call, flow or External id says which operator launched such a kernel. It "
                                  "is left out until it is linked.");
        if (!early)
            problem.advice =
                catalogue(cause == UnlinkCause::ByHand ? ProblemKind::ConflictingRepair : ProblemKind::MissingLaunch)
                    .advice;
        if (attachable)
            diagnosis.suggest(problem, fmt::format("link {} by stream neighbours", pronoun(ops.size())),
                              makeRepair<action::LinkByNeighbours>(diagnosis.trace, ops));
        else if (mustStay)
            diagnosis.suggest(problem, fmt::format("link {} to the main thread", pronoun(ops.size())),
                              makeRepair<action::Link>(diagnosis.trace, ops, mainRoot(diagnosis.trace)));
        else
            diagnosis.suggest(problem, fmt::format("drop {}", pronoun(ops.size())),
                              makeRepair<action::Drop>(diagnosis.trace, ops));
    }
    if (const std::size_t count = diagnosis.looselyLinked.size(); count > 0) {
        Problem& problem = diagnosis.add(
            ProblemKind::MissingLaunch, diagnosis.looselyLinked, countedHave(count, "kernel") + " no launch call",
            "The profiler dropped the call. A flow, an External id or a collective with no kernel still names the "
            "launcher, so the link is made from that.");
        diagnosis.suggestAccepting(problem, "accept the links");
    }
}

void checkTimes(Diagnosis& diagnosis)
{
    const Trace& trace = diagnosis.trace;
    const std::vector<RecordRef>& calls = trace.findings.badTimeCalls;
    if (const std::size_t count = diagnosis.badTime.size(); count > 0) {
        const bool kernels = diagnosis.badTime.front() >= trace.deviceBegin;
        Problem& problem = diagnosis.add(
            ProblemKind::NoValidTimestamp, diagnosis.badTime,
            countedHave(count, kernels ? "kernel" : "event") + " no valid time",
            "The start is absent, 0, negative or far outside the capture, or the duration is negative. The link "
            "stands, and the export has an estimate from the launch and the stream, marked as such.");
        diagnosis.suggest(problem, count == 1 ? "accept the estimate" : "accept the estimates",
                          makeRepair<action::AcceptEstimate>(trace, diagnosis.badTime));
    }
    if (!calls.empty()) {
        Problem& problem = diagnosis.add(ProblemKind::NoValidTimestamp, {},
                                         countedHave(calls.size(), "runtime call") + " no valid time",
                                         "What such a call launched is linked by its flow or its External id.");
        problem.count = calls.size();
        for (std::size_t at = 0; at < std::min<std::size_t>(calls.size(), 1000); ++at)
            problem.locations.push_back(diagnosis.locateEvent(calls[at], "a runtime call"));
        diagnosis.suggestAccepting(problem, "do without these times");
    }
    if (diagnosis.earlyStarts.empty())
        return;
    Nanos skew = 0;
    for (const OpIndex op : diagnosis.earlyStarts)
        skew = std::max(skew, trace.calls[trace.launch(op).call].start - diagnosis.ops[op].start);
    const std::size_t count = diagnosis.earlyStarts.size();
    Problem& problem = diagnosis.add(
        ProblemKind::ClockSkew, diagnosis.earlyStarts,
        counted(count, "kernel") + (count == 1 ? " starts before its launch" : " start before their launches"),
        fmt::format("The device's clock is behind the host's, by {} or more.", durationText(skew)));
    diagnosis.suggest(problem, "shift the device clock by " + durationText(skew),
                      makeShiftClock(trace, std::min(skew, maxDuration)));
}

void checkCoverage(Diagnosis& diagnosis)
{
    const Trace& trace = diagnosis.trace;
    std::vector<const Call*> idle;
    const auto launches = [&](const Call& call) {
        return trace.names.traits(call.name).role == CallRole::KernelLaunch && !call.outside && !call.captured &&
               call.start != noTime &&
               (!trace.excerpt || diagnosis.model.wasRead(diagnosis.model.iterations->at(call.start)));
    };
    for (CallIndex call{0}; call < trace.calls.size(); ++call) {
        if (!trace.calls[call].hasWork && launches(trace.calls[call]))
            idle.push_back(&trace.calls[call]);
    }
    // A kernel that lost its correlation is there, though its launch does not know it.
    std::size_t orphans = 0;
    for (const Launch& launch : idle.empty() ? std::vector<Launch>() : trace.launches)
        orphans += launch.call == none && launch.cause != UnlinkCause::BeforeRecording &&
                           launch.cause != UnlinkCause::LaunchLost
                       ? 1
                       : 0;
    if (idle.size() <= orphans)
        return;

    std::map<Index, std::pair<Index, Index>> coverage;
    for (CallIndex index{0}; index < trace.calls.size(); ++index) {
        if (const Call& call = trace.calls[index]; launches(call)) {
            auto& [made, seen] = coverage[diagnosis.model.iterations->at(call.start)];
            ++made;
            seen += call.hasWork ? 1 : 0;
        }
    }
    std::string byIteration;
    int listed = 0;
    for (const auto& [iteration, counts] : coverage) {
        if (counts.second < counts.first && ++listed <= 8)
            byIteration += fmt::format(
                "{} {} of {} {}", listed > 1 ? "," : "", grouped(counts.second), grouped(counts.first),
                iteration == none ? "before the first iteration" : fmt::format("in iteration {}", iteration));
    }
    std::vector<OpIndex> launchers;
    for (const Call* call : idle) {
        if (call->op != none && (launchers.empty() || launchers.back() != call->op))
            launchers.push_back(call->op);
    }
    Problem& problem = diagnosis.add(
        ProblemKind::MissingDeviceWork, std::move(launchers), countedHave(idle.size(), "launch") + " no device op",
        fmt::format(
            "The profiler dropped the kernels, or they ran after recording stopped. Launches with their kernels:{}{}.",
            byIteration, listed > 8 ? fmt::format(", and {} more iterations", listed - 8) : ""));
    problem.count = idle.size();
    diagnosis.suggestAccepting(problem, "export without that work, or keep only whole iterations");
}

} // namespace

void checkLinks(Diagnosis& diagnosis)
{
    if (checkRuns(diagnosis))
        return;
    checkWindows(diagnosis);
    checkOperators(diagnosis);
    checkUnlinked(diagnosis);
    checkTimes(diagnosis);
    checkCoverage(diagnosis);
}

} // namespace tracemend
