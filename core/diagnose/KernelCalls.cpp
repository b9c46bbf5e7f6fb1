#include "core/diagnose/KernelCalls.h"

#include "core/base/Text.h"
#include "core/import/comm/Libraries.h"

#include <map>

namespace tracemend {
namespace {

/// Whether a kernel is PyTorch's own or a matrix product, which an operator may run around its communication.
bool isPlainCompute(std::string_view name)
{
    const std::string plain = lowerCase(name);
    const auto has = [&](std::string_view word) { return contains(plain, word); };
    return has("at::native") || has("gemm") || has("nvjet") || has("cutlass") || has("cub::") ||
           plain.starts_with("triton_");
}

} // namespace

CommType collectiveNamed(std::string_view name)
{
    // Inductor names a local kernel after the operators that it fused, and a reduction within a block is local too.
    const std::string function = lowerCase(functionOf(name));
    if (matches("triton_???_fused*", function) || matches("*block*all*reduce*", function) ||
        matches("*warp*all*reduce*", function))
        return CommType::Unknown;
    // "small_reduce" has the letters of "all_reduce".
    std::string plain = function.substr(contains(function, "small") ? function.rfind("small") + 5 : 0);
    std::erase(plain, '_');
    if (contains(plain, "all2all"))
        return CommType::AllToAll;
    for (const char* word : {"allreduce", "allgather", "reducescatter", "alltoall"}) {
        if (contains(plain, word))
            return commTypeOf(word);
    }
    return CommType::Unknown;
}

std::vector<KernelCalls> listComputeKernels(const Model& model)
{
    constexpr std::size_t mostCalls = 4096;
    if (model.trace->worldSize == 1)
        return {};
    const Repaired& state = model.recorded();
    ByOp<bool> isKnown = state.communicatingOps();
    std::set<OpIndex> knownLaunchers;
    for (const auto& [op, why] : model.trace->commOmissions)
        isKnown[op] = true;
    for (const DeviceSchedule::Slot* slot : model.schedule->byLaunch) {
        if (isKnown[slot->op])
            knownLaunchers.insert(state.ops[slot->op].parent);
    }

    std::unordered_map<NameId, KernelCalls> byName;
    std::map<NameId, std::set<NameId>> kernelsOfLauncher;
    for (const DeviceSchedule::Slot* slot : model.schedule->byLaunch) {
        const Op& op = state.ops[slot->op];
        if (isKnown[slot->op] || !model.scope.kept(slot->op) || !op.timed() || op.estimated)
            continue;
        KernelCalls& kernel = byName[op.name];
        const DeviceSchedule::Slot* ahead = model.schedule->previous(slot, op.track);
        const Nanos start = ahead ? std::clamp(ahead->end, op.start, op.end()) : op.start;
        if (++kernel.count <= mostCalls)
            kernel.calls.push_back({start, op.end(), slot->op});
        kernel.time = addTime(kernel.time, op.end() - start);

        const Op& launcher = state.ops[op.parent];
        if (launcher.works() && !knownLaunchers.contains(op.parent))
            kernelsOfLauncher[launcher.name].insert(op.name);
    }

    // A launcher's name speaks for its heaviest kernel. The others prepare that one's work.
    for (auto& [launcher, launched] : kernelsOfLauncher) {
        const std::string& name = model.trace->names[launcher];
        if (collectiveNamed(name) == CommType::Unknown)
            continue;
        std::erase_if(launched, [&](NameId kernel) { return isPlainCompute(model.trace->names[kernel]); });
        if (!launched.empty())
            byName[std::ranges::max(launched, {}, [&](NameId kernel) { return byName[kernel].time; })].launcher = name;
    }

    std::vector<KernelCalls> kernels;
    for (auto& [name, kernel] : byName) {
        kernel.name = model.trace->names[name];
        if (!kernel.name.starts_with("Memcpy") && !kernel.name.starts_with("Memset"))
            kernels.push_back(std::move(kernel));
    }
    std::ranges::sort(kernels, {}, &KernelCalls::name);
    return kernels;
}

} // namespace tracemend
