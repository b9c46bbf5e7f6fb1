#include "core/diagnose/Candidates.h"

#include "core/base/Format.h"
#include "core/import/read/HostRecord.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

using Slot = DeviceSchedule::Slot;

class Ranking {
public:
    void add(OpIndex op, int score, const std::string& evidence)
    {
        Candidate& candidate = m_candidates[op];
        if (op == none || contains(candidate.evidence, evidence))
            return;
        candidate.op = op;
        candidate.score = std::min(100, candidate.score + score);
        (candidate.evidence += candidate.evidence.empty() ? "" : "; ") += evidence;
    }

    std::vector<Candidate> best(const OpRows& ops, Nanos near)
    {
        constexpr std::size_t most = 6;
        m_candidates.erase(none);
        std::vector<Candidate> list;
        for (auto& entry : m_candidates)
            list.push_back(std::move(entry.second));
        std::ranges::stable_sort(list, {}, [&](const Candidate& candidate) {
            return std::pair(-candidate.score, std::abs(ops[candidate.op].start - near));
        });
        list.resize(std::min(list.size(), most));
        return list;
    }

private:
    std::map<OpIndex, Candidate> m_candidates;
};

std::vector<std::string> failedLaunchLookups(const Model& model, OpIndex index)
{
    const Trace& trace = *model.trace;
    const Launch& launch = trace.launch(index);
    if (launch.cause == UnlinkCause::None)
        return {model.state.ops[index].outside ? "launch call: it lies outside what the host trace recorded"
                                               : "the link was removed by hand"};
    if (launch.cause == UnlinkCause::NoParent)
        return {"ctrl_deps: the file has no operator with that id"};
    const Json event = trace.eventJson(model.state.ops[index].event);
    const Json& arguments = member(event, "args");
    const std::string external =
        textOf(member(arguments, arguments.contains("external id") ? "external id" : "External id"));
    std::vector<std::string> lookups;
    if (launch.cause == UnlinkCause::NoCorrelation)
        lookups = {"correlation: it is 0 or absent, so no call can be looked up",
                   "flow: there is no id to look one up by"};
    else if (launch.cause == UnlinkCause::SharedCorrelation)
        lookups = {fmt::format("correlation {}: several calls have it", launch.correlation),
                   "flow: its id is that same correlation"};
    else
        lookups = {fmt::format("correlation {}: no runtime or driver call has it{}", launch.correlation,
                               launch.cause == UnlinkCause::BeforeRecording
                                   ? ", and it is lower than that of any recorded call"
                                   : ""),
                   fmt::format("flow {}: the trace has no start for it", launch.correlation)};
    lookups.push_back(external.empty() || external == "0" ? "External id: it has none"
                      : external == std::to_string(launch.correlation)
                          ? fmt::format("External id {}: it only repeats the correlation", external)
                          : fmt::format("External id {}: it names no operator that fits in time", shortened(external)));
    return lookups;
}

std::vector<Candidate> findLaunchers(const Model& model, OpIndex index)
{
    const Trace& trace = *model.trace;
    const OpRows& ops = model.state.ops;
    const Op& op = ops[index];
    const Slot* slot = model.schedule->slot(index);
    if (!slot || op.outside)
        return {};
    const DeviceSchedule::Stream& stream = model.schedule->byTrack[op.track];
    const auto linked = [](const Slot& other) { return other.thread != none; };
    const auto here = stream.begin() + (slot - stream.data());
    const auto before = std::find_if(std::make_reverse_iterator(here), stream.rend(), linked);
    const auto after = std::find_if(here, stream.end(), linked);
    // A stream runs its ops in the order of their launches.
    const Nanos earliest = before == stream.rend() ? noTime : before->launched;
    const Nanos latest = std::min(slot->start, after == stream.end() ? maxTime : after->launched);

    Ranking ranking;
    if (before != stream.rend())
        ranking.add(ops[before->op].parent, 20, "launched the op before it in the stream");
    if (after != stream.end() && ops[ops[after->op].parent].start <= slot->start)
        ranking.add(ops[after->op].parent, 15, "launched the op after it in the stream");
    constexpr int mostOfOneKind = 200;
    int found = 0;
    for (CallIndex at{0}; at < trace.calls.size() && found < mostOfOneKind; ++at) {
        const Call& call = trace.calls[at];
        if (!call.hasWork && !call.captured && call.start >= earliest && call.start <= latest &&
            trace.names.traits(call.name).role == CallRole::KernelLaunch && ++found)
            ranking.add(call.op, 45, "made a launch that has no kernel, at the right time");
    }
    std::vector<Index> likeLaunches(trace.names.size());
    std::vector<bool> launchesLike(trace.eventOnlyBegin);
    for (OpIndex other = trace.deviceBegin; other < ops.size(); ++other) {
        if (ops[other].name == op.name && ops[other].parent != none) {
            ++likeLaunches[ops[ops[other].parent].name];
            launchesLike[ops[other].parent] = true;
        }
    }
    found = 0;
    for (OpIndex host{0}; host < trace.madeBegin && found < mostOfOneKind; ++host) {
        const Op& other = ops[host];
        if (likeLaunches[other.name] == 0 || !other.timed() || other.dropped || other.end() < earliest ||
            other.start > latest)
            continue;
        ++found;
        ranking.add(host, 35,
                    fmt::format("ran at the right time, and operators of this name launch this kernel {}",
                                counted(likeLaunches[other.name], "time")));
        if (!launchesLike[host])
            ranking.add(host, 20, "has no such kernel yet");
    }
    return ranking.best(ops, op.start);
}

LinkAdvice findEvents(const Model& model, OpIndex index)
{
    const Trace& trace = *model.trace;
    const OpRows& ops = model.state.ops;
    const Op& op = ops[index];
    const auto timed = [&](OpIndex other) { return ops[other].timed() && ops[other].track == op.track; };
    const auto here = std::ranges::find(trace.byId, index);
    const auto before = std::find_if(std::make_reverse_iterator(here), trace.byId.rend(), timed);
    const auto after = std::find_if(here, trace.byId.end(), timed);
    const Nanos earliest = before == trace.byId.rend() ? noTime : ops[*before].start;
    const Nanos latest = after == trace.byId.end() ? maxTime : ops[*after].start;

    Ranking ranking;
    int found = 0;
    for (OpIndex event = trace.eventOnlyBegin; event < trace.deviceBegin && found < 1000; ++event) {
        const Op& other = ops[event];
        const bool between = other.start >= earliest && other.start <= latest;
        const bool isNamesake =
            other.name == op.name && !other.outside && model.iterationOf(event) == model.iterationOf(index);
        if (other.shadowed || (!between && !isNamesake))
            continue;
        ++found;
        if (between)
            ranking.add(event, other.track == op.track ? 50 : 20,
                        other.track == op.track ? "lies between its neighbours on its thread"
                                                : "lies between its neighbours");
        if (other.name == op.name)
            ranking.add(event, 40, "has its name");
    }
    // An event that the user has unmatched is named by the operator that had it.
    ops.forEachDifference(trace.ops, [&](OpIndex other) {
        if (other >= trace.madeBegin || !trace.holdsEvent(other) || ops[other].event)
            return;
        if (other == index)
            ranking.add(other, 60, "was its event, until it was unlinked");
        else if (ops[other].name == op.name)
            ranking.add(other, 40, "has its name, and was unlinked");
    });
    if (trace.holdsEvent(index))
        return {{"the match was removed by hand"}, ranking.best(ops, earliest)};

    const std::string id = textOf(hostField(trace.recordJson(op), "rf_id"));
    const LinkFindings& findings = trace.findings;
    return {{findings.idsTrusted
                 ? fmt::format("rf_id {}: no event of this name has that Record function id", shortened(id))
             : findings.idsPresent
                 ? "rf_id: the device trace's Record function ids do not agree with the names, so they are not used"
                 : "rf_id: the device trace has no Record function ids",
             "structure: no free event of this name lies between those of its neighbours"},
            ranking.best(ops, earliest)};
}

} // namespace

LinkAdvice adviseOn(const Model& model, OpIndex op)
{
    const Op& subject = model.state.ops[op];
    if (subject.outside && subject.kind == OpKind::Operator && !subject.timed())
        return {{"time: it ran while the device trace was not recording, so no event can be its own"}, {}};
    if (model.trace->isUnlinked(subject))
        return {failedLaunchLookups(model, op), findLaunchers(model, op)};
    if (subject.kind == OpKind::Operator && !subject.timed() && !subject.foreign && model.trace->traits.isPair)
        return findEvents(model, op);
    return {};
}

Repair acceptCandidate(const Trace& trace, OpIndex op, OpIndex candidate)
{
    if (op >= trace.deviceBegin)
        return makeRepair<action::Link>(trace, {op}, candidate);
    return makeRepair<action::Match>(trace, {op}, candidate);
}

} // namespace tracemend
