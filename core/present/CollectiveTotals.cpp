#include "core/present/CollectiveTotals.h"
#include "core/job/MultiRankReport.h"
#include "core/present/RelatedOps.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

void sumUp(const JobDiagnostics& diagnostics, CollectiveTotal& total)
{
    std::map<int, Nanos> waitedFor;
    double timedBytes = 0;
    Nanos sizedTime = 0;
    for (const Index member : total.members) {
        const MeasuredCollective& transfer = diagnostics.multiRank.collectives[member];
        const auto bytes =
            static_cast<double>(std::max<std::int64_t>(leadingComm(diagnostics.world, transfer).bytes, 0));
        total.bytes += bytes;
        if (transfer.start == noTime)
            continue;
        total.waiting = addTime(total.waiting, std::ranges::max(transfer.waits));
        total.moving = addTime(total.moving, transfer.transfer);
        for (std::size_t at = 0; at < transfer.waits.size(); ++at)
            total.waitingByRank[transfer.collective.participants[at].rank] += transfer.waits[at];
        timedBytes += bytes;
        sizedTime = addTime(sizedTime, bytes > 0 ? transfer.transfer : 0);
        if (transfer.waits.size() > 1)
            waitedFor[rankOf(diagnostics, transfer, transfer.last)] += std::ranges::max(transfer.waits);
    }
    if (!waitedFor.empty())
        total.lastRank = std::ranges::max_element(waitedFor, {}, [](const auto& entry) { return entry.second; })->first;
    if (sizedTime > 0)
        total.bytesPerSecond = timedBytes / static_cast<double>(sizedTime) * second;
}

} // namespace

std::vector<CollectiveTotal> listCollectives(const JobDiagnostics& diagnostics, std::string_view filter, bool totals)
{
    const std::string wanted = lowerCase(filter);
    std::vector<CollectiveTotal> list;
    std::map<std::pair<CommType, std::string>, std::size_t> places;
    for (Index at = 0; at < diagnostics.multiRank.collectives.size(); ++at) {
        const Comm& comm = leadingComm(diagnostics.world, diagnostics.multiRank.collectives[at]);
        if (!contains(lowerCase(fmt::format("{} group {}", describe(comm.type), comm.group)), wanted))
            continue;
        const auto [place, isNew] = places.try_emplace({comm.type, comm.group}, list.size());
        if (isNew || !totals)
            list.push_back({comm.type, comm.group, {at}});
        else
            list[place->second].members.push_back(at);
    }
    for (CollectiveTotal& total : list)
        sumUp(diagnostics, total);
    return list;
}

} // namespace tracemend
