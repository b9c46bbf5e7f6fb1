#include "core/repair/CommEdits.h"

#include "core/base/Numbers.h"
#include "core/base/SortedRows.h"
#include "core/import/comm/CommEvidence.h"
#include "core/import/comm/GroupChoice.h"

namespace tracemend {
namespace {

void applyEdit(Comm& comm, const CommEdit& edit, const Trace& trace)
{
    comm.type = edit.type.value_or(comm.type);
    comm.bytes = edit.bytes.value_or(comm.bytes);
    comm.peer = edit.peer.value_or(comm.peer);
    if (edit.group)
        setGroup(comm, *edit.group, trace);
    comm.typeFromName = comm.typeFromName && !edit.type;
    comm.edited = true;
    comm.source = "edited";
}

/// Gives each of the ops that has no Comm a blank one.
void addBlanks(Repaired& state, const std::vector<OpIndex>& ops)
{
    std::vector<Comm> blanks;
    for (const OpIndex op : std::set(ops.begin(), ops.end())) {
        if (state.commsOf(op).empty())
            blanks.push_back({.op = op});
    }
    const auto middle = state.comms.insert(state.comms.end(), blanks.begin(), blanks.end());
    std::ranges::inplace_merge(state.comms, middle, {}, &Comm::op);
}

std::span<Comm> editableComms(Repaired& state, OpIndex op)
{
    return rowsWith(state.comms, op, &Comm::op);
}

void makeCompute(Repaired& state, std::vector<OpIndex> ops)
{
    std::ranges::sort(ops);
    std::erase_if(state.comms, [&](const Comm& comm) { return std::ranges::binary_search(ops, comm.op); });
    for (const OpIndex op : ops)
        state.ops.edit(op).edited = true;
}

/// A communicating op's launcher, and the operators of its call around that.
std::vector<OpIndex> layersAround(const Repaired& state, const Comm& comm)
{
    constexpr std::size_t mostLayers = 8;
    std::vector<OpIndex> layers;
    for (OpIndex up = state.ops[comm.op].parent; up != none && layers.size() < mostLayers; up = state.ops[up].parent) {
        const NameTraits traits = state.traits(up);
        const bool isLauncher = layers.empty() && state.ops[comm.op].onDevice();
        if (!isLauncher && !traits.commAnnotation && !traits.commRecord && !traits.commCall &&
            !findOperator(state.name(up)))
            break;
        layers.push_back(up);
    }
    if (comm.call != none && comm.call != comm.op)
        layers.push_back(comm.call);
    return layers;
}

/// The ops that a pattern means. A host operator stands for what it launches or calls to communicate, if anything.
std::vector<OpIndex> findMatches(const Repaired& state, const std::string& pattern)
{
    const Trace& trace = state.trace;
    IndexedVector<NameId, bool> named(trace.names.size());
    for (NameId name{0}; name < trace.names.size(); ++name)
        named[name] = matches(pattern, trace.names[name]);
    const auto isNamed = [&](OpIndex op) { return op != none && named[state.ops[op].name]; };

    ByOp<bool> meant(state.ops.size());
    ByOp<bool> passesOn(state.ops.size());
    for (const Comm& comm : state.comms) {
        meant[comm.op] = meant[comm.op] || isNamed(comm.op);
        for (const OpIndex layer : layersAround(state, comm)) {
            meant[comm.op] = meant[comm.op] || isNamed(layer);
            passesOn[layer] = true;
        }
    }
    const ByOp<bool> communicates = state.communicatingOps();
    ByOp<bool> launches(state.ops.size());
    for (OpIndex op = trace.deviceBegin; op < state.ops.size(); ++op) {
        const OpIndex launcher = state.ops[op].parent;
        if (launcher != none)
            launches[launcher] = true;
        if (!communicates[op])
            meant[op] = isNamed(op) || (isNamed(launcher) && !passesOn[launcher]);
    }
    for (OpIndex op{0}; op < trace.eventOnlyBegin; ++op) {
        if (state.ops[op].kind == OpKind::Operator && isNamed(op) && !passesOn[op] && !launches[op])
            meant[op] = true;
    }
    // A further kernel of a collective, or a call that went into a graph, would count that collective twice.
    for (const auto& [op, why] : trace.commOmissions)
        meant[op] = meant[op] && (communicates[op] || why == CommOmission::NoData);

    std::vector<OpIndex> ops;
    for (OpIndex op{0}; op < state.ops.size(); ++op) {
        if (meant[op] && !state.ops[op].shadowed)
            ops.push_back(op);
    }
    return ops;
}

/// The name that a rank has for the group of a rule, which may give its description. Nothing if it is no member.
std::optional<std::string> groupOnRank(const Trace& trace, const std::string& wanted, bool namesRanks)
{
    const auto holdsRank = [&](const std::string& name) {
        const auto group = trace.groups.find(name);
        return group != trace.groups.end() &&
               (group->second.empty() || std::ranges::count(group->second, trace.rank) > 0);
    };
    if (trace.groups.contains(wanted))
        return holdsRank(wanted) ? std::optional(wanted) : std::nullopt;
    for (const auto& [name, description] : trace.groupDescriptions) {
        if (description == wanted && holdsRank(name))
            return name;
    }
    // A trace that lists no group learns one from a rule that names its ranks.
    const bool declaresIt = trace.groups.empty() && namesRanks;
    return wanted == worldGroup || declaresIt ? std::optional(wanted) : std::nullopt;
}

bool agrees(const Comm& comm, const CommEdit& edit)
{
    const bool typeAgrees = comm.type == CommType::Unknown || comm.typeFromName || comm.type == edit.type;
    const bool sizeAgrees = comm.bytes < 0 || !edit.bytes || comm.bytes == edit.bytes;
    const bool groupAgrees = comm.group.empty() || !edit.group || comm.group == edit.group;
    return typeAgrees && sizeAgrees && groupAgrees;
}

void fillFromTrace(Comm& comm, const Repaired& state)
{
    const Op& op = state.ops[comm.op];
    const OpIndex holder = op.onDevice() && !state.trace.graph ? op.parent : comm.op;
    if (comm.bytes < 0 && holder != none && sendsItsInput(state.name(comm.op)))
        comm.bytes = comm.type == CommType::Barrier ? 0 : firstTensorBytes(state.trace, state.ops[holder]);
    if (!comm.group.empty() || !comm.candidateGroups.empty())
        return;
    comm.candidateGroups =
        state.trace.groups.empty() ? std::vector{std::string(worldGroup)} : candidateGroups(state.trace, 0, true);
    if (comm.candidateGroups.size() == 1)
        setGroup(comm, std::string(comm.candidateGroups.front()), state.trace);
}

} // namespace

void editCommunication(Repaired& state, const std::vector<OpIndex>& ops, const CommEdit& edit)
{
    if (edit.type == CommType::Unknown)
        return makeCompute(state, ops);
    addBlanks(state, ops);
    for (const OpIndex op : ops) {
        state.ops.edit(op).edited = true;
        const std::span<Comm> comms = editableComms(state, op);
        const bool allComplete = std::ranges::all_of(comms, &Comm::isComplete);
        for (Comm& comm : comms) {
            if (allComplete || !comm.isComplete())
                applyEdit(comm, edit, state.trace);
        }
    }
}

bool markCommunication(Repaired& state, const action::MarkComm& mark)
{
    const CommEdit edit{mark.type, mark.bytes,
                        mark.group ? groupOnRank(state.trace, *mark.group, mark.selector.ranks.has_value())
                                   : std::nullopt};
    if (!mark.selector.covers(state.trace.rank) || (mark.group && !edit.group))
        return false;
    const std::vector<OpIndex> ops = findMatches(state, mark.selector.pattern);
    if (mark.type == CommType::Unknown) {
        std::vector<OpIndex> communicating;
        std::ranges::copy_if(ops, std::back_inserter(communicating),
                             [&](OpIndex op) { return !state.commsOf(op).empty(); });
        makeCompute(state, communicating);
        return !ops.empty();
    }

    addBlanks(state, ops);
    const auto isMeant = [&](const Comm& comm) { return agrees(comm, edit); };
    const bool anyAgrees =
        std::ranges::any_of(ops, [&](OpIndex op) { return std::ranges::any_of(state.commsOf(op), isMeant); });
    for (const OpIndex op : ops) {
        for (Comm& comm : editableComms(state, op)) {
            const bool saysNothingNew = isMeant(comm) && comm.isComplete() && comm.type == mark.type;
            if (!isMeant(comm) || saysNothingNew)
                continue;
            state.ops.edit(op).edited = true;
            applyEdit(comm, edit, state.trace);
            fillFromTrace(comm, state);
        }
    }
    return anyAgrees;
}

} // namespace tracemend
