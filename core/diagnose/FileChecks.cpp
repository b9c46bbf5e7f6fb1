#include "core/diagnose/Diagnosis.h"

#include "core/base/Format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tracemend {
namespace {

void checkDamage(Diagnosis& diagnosis)
{
    std::vector<Location> locations;
    std::size_t count = 0;
    std::size_t lost = 0;
    std::string names;
    for (const TraceFile* file : diagnosis.trace.files()) {
        for (const Damage& damage : file->report.damage)
            locations.push_back(
                {file->source->name(), damage.offset, (damage.lost ? "lost: " : "recovered: ") + damage.what});
        if (file->report.damageCount > 0)
            names += (names.empty() ? "" : " and ") + file->source->name();
        count += file->report.damageCount;
        lost += file->report.lostCount;
    }
    if (count == 0)
        return;
    std::vector<OpIndex> mended;
    for (OpIndex op{0}; op < diagnosis.ops.size(); ++op) {
        if (diagnosis.ops[op].mended)
            mended.push_back(op);
    }
    Problem& problem = diagnosis.add(
        ProblemKind::DamagedJson, std::move(mended), fmt::format("Damage in {} of {}", counted(count, "place"), names),
        fmt::format("{} The first is at byte {}; {}.",
                    lost ? counted(lost, "record") + " could not be recovered." : "No record was lost.",
                    locations[0].offset, locations[0].note));
    problem.count = count;
    problem.locations = std::move(locations);
    diagnosis.suggestAccepting(problem, "accept what was recovered");
}

void checkTruncation(Diagnosis& diagnosis, const TraceFile& file)
{
    if (file.report.truncation.empty())
        return;
    const std::vector<Iteration>& iterations = diagnosis.model.iterations->list;
    Index first = 0;
    while (first < iterations.size() && iterations[first].partial)
        ++first;
    Index end = first;
    while (end < iterations.size() && !iterations[end].partial && iterations[end].mark != none)
        ++end;
    const std::string complete = end == first       ? "No iteration is known to be complete."
                                 : end == first + 1 ? fmt::format("Iteration {} is complete.", first)
                                                    : fmt::format("Iterations {} to {} are complete.", first, end - 1);
    Problem& problem =
        diagnosis.add(ProblemKind::TruncatedFile, {}, file.source->name() + " is cut short",
                      fmt::format("Its writer was killed or never finished it: {}. {} survived. {}",
                                  file.report.truncation, counted(file.report.records, "whole record"), complete));
    problem.count = file.report.records;
    problem.locations.push_back({file.source->name(), file.report.fingerprint.bytes, "the end of the file"});
    diagnosis.suggestAccepting(problem, end == first ? "keep the whole records" : "keep the complete iterations");
    const Trim& trim = diagnosis.model.state.trim;
    const auto [firstKept, lastKept] = trim.iterations.value_or(std::pair<Index, Index>(0, iterations.size() - 1));
    const std::pair wanted(std::max(first, firstKept), std::min(end - 1, lastKept));
    if (end == first || trim.times || wanted.first > wanted.second || wanted == std::pair(firstKept, lastKept))
        return;
    problem.suggestion.repairs.push_back(makeTrim({trim.annotation, wanted, {}}));
    problem.suggestion.automatic = true;
}

void checkWriters(Diagnosis& diagnosis)
{
    if (diagnosis.foreign.empty())
        return;
    const LinkFindings& findings = diagnosis.trace.findings;
    Problem& problem = diagnosis.add(
        ProblemKind::ForkedWriters, diagnosis.foreign,
        fmt::format("{} came from forked processes", counted(diagnosis.foreign.size(), "record")),
        fmt::format(
            "Forked processes, usually DataLoader workers, inherit the observer and write into the same file with the "
            "same ids; "
            "these records look like the work of {}. {}",
            counted(findings.processes - 1, "other process"),
            findings.processGuessed
                ? "With no record function ids to go by, the traced process is a guess: the one that wrote last."
                : "The device trace says which records are the traced process's."));
    diagnosis.suggest(problem, "keep only the traced process",
                      Repair{action::KeepTracedProcess(), "Keep only the traced process"});
}

void checkDuplicates(Diagnosis& diagnosis)
{
    std::vector<OpIndex> shadowed;
    std::vector<OpIndex> both;
    for (const auto& [op, keeper] : diagnosis.trace.duplicates) {
        if (diagnosis.ops[op].shadowed && !diagnosis.ops[op].dropped) {
            shadowed.push_back(op);
            if (both.size() < 2 || diagnosis.trace.ops[both.back()].id != diagnosis.trace.ops[op].id)
                both.push_back(keeper);
            both.push_back(op);
        }
    }
    if (shadowed.empty())
        return;
    Problem& problem = diagnosis.add(ProblemKind::DuplicateId, std::move(both),
                                     countedHave(shadowed.size(), "record") + " the id of another",
                                     std::string(diagnosis.trace.traits.duplicateRule));
    problem.count = shadowed.size();
    diagnosis.suggest(problem, "keep one record for each id", makeRepair<action::Drop>(diagnosis.trace, shadowed));
}

void checkParents(Diagnosis& diagnosis)
{
    const std::size_t count = diagnosis.placeholders.size();
    if (count == 0)
        return;
    Problem& problem = diagnosis.add(
        ProblemKind::MissingParent, diagnosis.placeholders, counted(count, "enclosing scope") + " never got a record",
        "A scope is written when it ends, so one that is open when recording stops is absent. A placeholder "
        "stands for it on its thread, and holds the operators under it.");
    diagnosis.suggestAccepting(problem, "keep the placeholder");
}

void checkMetadata(Diagnosis& diagnosis)
{
    const LinkFindings& findings = diagnosis.trace.findings;
    if (findings.eventsWithoutArgs == 0)
        return;
    Problem& problem = diagnosis.add(
        ProblemKind::MissingMetadata, diagnosis.noArgs,
        countedHave(findings.eventsWithoutArgs, "event") + " no arguments",
        "The profiler had no activity for an operator when it logged its metadata. The events stay, and link "
        "by other evidence.");
    problem.count = findings.eventsWithoutArgs;
    problem.locations.clear();
    for (const RecordRef event : findings.argless)
        problem.locations.push_back(diagnosis.locateEvent(event, "no args"));
    diagnosis.suggestAccepting(problem, "accept the links");
}

void checkAbsence(Diagnosis& diagnosis)
{
    const Trace& trace = diagnosis.trace;
    if (trace.findings.absence.empty())
        return;
    Problem& problem =
        diagnosis.add(ProblemKind::MissingTrace, {},
                      fmt::format("Rank {} has no usable {} trace", trace.rank, trace.hostFile ? "device" : "host"),
                      trace.findings.absence +
                          (trace.hostFile ? " Without it the rank has no kernel, and every time is 0."
                                          : " Without it the rank has no tensors, and fewer of its waits are known."));
    problem.count = 1;
    problem.locations.push_back({trace.files().front()->source->name(), 0, "the trace that is there"});
    diagnosis.suggestAccepting(problem, "add the other trace, or export the rank from this one");
}

/// One rank is one process with one device.
void checkProcesses(Diagnosis& diagnosis, bool onDevice)
{
    const Trace& trace = diagnosis.trace;
    std::set<std::string> named;
    for (TrackIndex at{0}; at < trace.tracks.size(); ++at) {
        const Track& track = trace.tracks[at];
        const bool hasOps = onDevice || !diagnosis.model.calls->byTrack[at].empty();
        if (track.isStream == onDevice && !track.pid.empty() && hasOps)
            named.insert(track.pid);
    }
    if (named.size() < 2 || trace.deviceFiles.empty())
        return;

    std::map<std::string, std::vector<OpIndex>> byPid;
    ByTrack<std::vector<OpIndex>*> listOf(trace.tracks.size());
    for (OpIndex index = onDevice ? trace.deviceBegin : OpIndex();
         index < (onDevice ? trace.ops.size() : trace.eventOnlyBegin); ++index) {
        if (const Op& op = diagnosis.ops[index];
            op.event && !op.annotation && op.track != none && diagnosis.model.scope.kept(index)) {
            if (!listOf[op.track])
                listOf[op.track] = &byPid[trace.tracks[op.track].pid];
            listOf[op.track]->push_back(index);
        }
    }
    if (byPid.size() < 2)
        return;
    const auto busiest = std::ranges::max_element(byPid, {}, [](const auto& each) { return each.second.size(); });
    std::vector<std::string> pids;
    std::vector<OpIndex> others;
    for (const auto& [pid, ops] : byPid) {
        pids.push_back(shortened(pid, 20));
        if (pid != busiest->first)
            others.insert(others.end(), ops.begin(), ops.end());
    }
    pids.resize(std::min<std::size_t>(pids.size(), 16));
    std::ranges::sort(others);
    Problem& problem = diagnosis.add(
        ProblemKind::SeveralProcesses, others,
        fmt::format("{} holds {} {}: {}", trace.deviceFiles.front().source->name(), byPid.size(),
                    onDevice ? "devices" : "processes", fmt::join(pids, ", ")),
        onDevice
            ? "A simulator runs a rank on one device, so their work would queue there."
            : "Ranks were merged into one file, or two processes wrote to one path. All are exported as one rank.");
    const std::vector<OpIndex> dropped = onDevice ? others : withAllUnder(diagnosis.model, others);
    problem.suggestion = {
        fmt::format("keep only {} {}", onDevice ? "device" : "process", shortened(busiest->first, 20)),
        {makeRepair<action::Drop>(trace, dropped)},
        false};
}

} // namespace

void checkFiles(Diagnosis& diagnosis)
{
    checkDamage(diagnosis);
    for (const TraceFile* file : diagnosis.trace.files())
        checkTruncation(diagnosis, *file);
    checkAbsence(diagnosis);
    checkProcesses(diagnosis, false);
    checkProcesses(diagnosis, true);
    checkWriters(diagnosis);
    checkDuplicates(diagnosis);
    checkParents(diagnosis);
    checkMetadata(diagnosis);
}

} // namespace tracemend
