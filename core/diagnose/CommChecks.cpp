#include "core/diagnose/Diagnosis.h"

#include "core/base/Format.h"
#include "core/import/comm/GroupChoice.h"

#include <fmt/ranges.h>

#include <map>

namespace tracemend {
namespace {

void checkLost(Diagnosis& diagnosis)
{
    std::vector<OpIndex> withoutWork;
    std::vector<OpIndex> withoutLauncher;
    for (const Comm& comm : diagnosis.model.state.comms) {
        const bool isUnlinked = diagnosis.model.scope.statuses[comm.op] == ExportStatus::Unlinked;
        if (comm.lostItsWork && diagnosis.model.scope.kept(comm.op))
            withoutWork.push_back(comm.op);
        else if (isUnlinked && diagnosis.trace.launch(comm.op).cause != UnlinkCause::BeforeRecording)
            withoutLauncher.push_back(comm.op);
    }
    if (const std::size_t count = withoutWork.size(); count > 0) {
        Problem& problem = diagnosis.add(
            ProblemKind::LostCommunication, withoutWork,
            countedHave(count, "communication call") + " no work to carry it",
            "No kernel, copy or Gloo operator was recorded for such a call. Its host operator is exported as the "
            "communication, with the recorded type and size; how long it took, and what waited for it, is unknown.");
        diagnosis.suggestAccepting(problem, fmt::format("export {} from what is known", pronoun(count)));
    }
    if (const std::size_t count = withoutLauncher.size(); count > 0) {
        Problem& problem =
            diagnosis.add(ProblemKind::LostCommunication, withoutLauncher,
                          countedHave(count, "communication kernel") + " no launcher",
                          "Such a kernel is left out, and its communication with it, until it is linked.");
        problem.suggestion.text = fmt::format("link {}, as the unlinked-kernel problem suggests", pronoun(count));
    }
}

/// For each incomplete Comm, a complete one at the same place of an iteration with the same run of communication.
/// There is none where such iterations differ at that place.
std::map<const Comm*, const Comm*> findInOtherIterations(const Model& model)
{
    std::map<Index, std::vector<const Comm*>> byIteration;
    for (const Comm& comm : model.state.comms)
        byIteration[model.iterationOf(comm.op)].push_back(&comm);
    byIteration.erase(none);

    std::map<std::vector<NameId>, std::vector<const std::vector<const Comm*>*>> alike;
    for (auto& [iteration, comms] : byIteration) {
        std::ranges::stable_sort(comms, {}, [&](const Comm* comm) { return model.state.ops[comm->op].start; });
        std::vector<NameId> names;
        for (const Comm* comm : comms)
            names.push_back(model.state.ops[comm->op].name);
        alike[names].push_back(&comms);
    }

    const auto facts = [](const Comm* comm) { return std::tie(comm->type, comm->bytes, comm->group, comm->peer); };
    std::map<const Comm*, const Comm*> found;
    for (const auto& [names, iterations] : alike) {
        for (std::size_t place = 0; place < names.size(); ++place) {
            std::vector<const Comm*> complete;
            std::vector<const Comm*> incomplete;
            for (const auto* comms : iterations) {
                const Comm* comm = (*comms)[place];
                if (comm->isComplete())
                    complete.push_back(comm);
                else
                    incomplete.push_back(comm);
            }
            if (complete.empty() || std::ranges::count(complete, facts(complete[0]), facts) < std::ssize(complete))
                continue;
            for (const Comm* comm : incomplete) {
                if (comm->bytes < 0 || comm->bytes == complete[0]->bytes)
                    found[comm] = complete[0];
            }
        }
    }
    return found;
}

std::string candidatesText(const Trace& trace, const std::vector<const Comm*>& comms, std::string_view example)
{
    std::set<std::string> names;
    for (const Comm* comm : comms)
        names.insert(comm->candidateGroups.begin(), comm->candidateGroups.end());
    std::vector<std::string> texts;
    for (const std::string& name : names)
        texts.push_back(groupText(trace, name));
    const Comm& first = *comms.front();
    const std::string rule = fmt::format("--communication '{}={}{}{}'", example,
                                         first.type == CommType::Unknown ? "TYPE" : describe(first.type),
                                         first.bytes < 0 ? ",bytes=N" : fmt::format(",bytes={}", first.bytes),
                                         !first.group.empty() ? ""
                                         : names.empty()      ? ",group=0"
                                                              : ",group=" + printable(*names.begin()));
    return fmt::format("{} One rule settles all of a kind, such as {}.",
                       texts.empty() ? "" : fmt::format(" The group could be {}.", fmt::join(texts, " or ")), rule);
}

void suggestOtherIterations(const Diagnosis& diagnosis, Problem& problem, const std::vector<const Comm*>& comms,
                            const std::map<const Comm*, const Comm*>& elsewhere)
{
    std::map<const Comm*, std::vector<OpIndex>> bySource;
    for (const Comm* comm : comms) {
        if (const auto found = elsewhere.find(comm); found != elsewhere.end())
            bySource[found->second].push_back(comm->op);
    }
    if (bySource.empty())
        return;
    problem.suggestion = {"take what other iterations have at the same place", {}, true};
    for (const auto& [source, ops] : bySource) {
        const CommEdit edit{source->type, source->bytes, source->group,
                            source->peer < 0 ? std::nullopt : std::optional(source->peer)};
        Repair& repair = problem.suggestion.repairs.emplace_back(makeEditComm(diagnosis.trace, ops, edit));
        repair.label =
            fmt::format("Take the {} from iteration {}", source->summary(), diagnosis.model.iterationOf(source->op));
    }
}

void checkIncomplete(Diagnosis& diagnosis)
{
    const Model& model = diagnosis.model;
    std::map<std::string, std::vector<const Comm*>> byUnknowns;
    for (const Comm& comm : model.state.comms) {
        if (!comm.isComplete() && model.scope.kept(comm.op))
            byUnknowns[comm.unknowns()].push_back(&comm);
    }
    if (byUnknowns.empty())
        return;

    const auto elsewhere = findInOtherIterations(model);
    for (const auto& [unknowns, comms] : byUnknowns) {
        std::vector<OpIndex> ops;
        for (const Comm* comm : comms)
            ops.push_back(comm->op);
        const std::string& name = model.state.name(ops.front());
        const std::string stem = name.substr(0, name.find_first_of("(<", name.starts_with("void (") ? 6 : 0));
        const std::string example = printable(Selector::patternOf(stem)) + (stem == name ? "" : "*");
        Problem& problem = diagnosis.add(
            ProblemKind::IncompleteCommunication, ops,
            fmt::format("{} no known {}", countedHave(ops.size(), "communication op"), unknowns),
            fmt::format(
                "No record says.{} Until it is edited, such an op is exported as compute, marked as adapted.{}",
                std::ranges::any_of(comms, &Comm::typeFromName) ? " Even the type is only from the kernel's name." : "",
                candidatesText(diagnosis.trace, comms, example)));
        Repair repair = makeEditComm(diagnosis.trace, ops, {CommType::Unknown});
        repair.label = fmt::format("Treat {} as compute", counted(ops.size(), "communication op"));
        problem.suggestion = {
            fmt::format("treat {} as compute, or enter what is missing", pronoun(ops.size())), {repair}, false};
        suggestOtherIterations(diagnosis, problem, comms, elsewhere);
    }
}

void checkUnreadEvents(Diagnosis& diagnosis)
{
    const UnreadEvents& unread = diagnosis.trace.findings.unread;
    if (!unread.first)
        return;
    std::size_t count = 0;
    std::vector<std::string> categories;
    for (const auto& [category, events] : unread.byCategory) {
        count += events;
        categories.push_back(grouped(events) +
                             (category.empty() ? " with no category" : " of the category " + shortened(category)));
    }
    Problem& problem =
        diagnosis.add(ProblemKind::UnreadEvents, {},
                      fmt::format("{} on a device could not be read as device ops", counted(count, "timed event")),
                      fmt::format("No launch leads to them, so the export lacks them: {}, which last {} in all. They "
                                  "may be steps of an op that is exported.",
                                  fmt::join(categories, ", "), durationText(unread.time)));
    problem.count = count;
    problem.locations.push_back(diagnosis.locateEvent(unread.first, "the first of them"));
    diagnosis.suggestAccepting(problem, "export without them");
}

void checkDeviceActivity(Diagnosis& diagnosis)
{
    const Trace& trace = diagnosis.trace;
    if (!trace.findings.tensorsOnDevice)
        return;
    const std::string file = trace.deviceFiles.front().source->name();
    Problem& problem =
        diagnosis.add(ProblemKind::MissingTrace, {}, file + " has no device activity",
                      "The host trace has tensors on a device, so the profiler recorded the CPU alone, or could not "
                      "reach the device. "
                      "The export has no kernel, and its communication takes only the time of the calls.");
    problem.count = 1;
    problem.locations.push_back({file, 0, "the device trace"});
    diagnosis.suggestAccepting(problem, "record again, or export the host's part alone");
}

} // namespace

void checkCommunication(Diagnosis& diagnosis)
{
    checkDeviceActivity(diagnosis);
    checkUnreadEvents(diagnosis);
    checkLost(diagnosis);
    checkIncomplete(diagnosis);
}

} // namespace tracemend
