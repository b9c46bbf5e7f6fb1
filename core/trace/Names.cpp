#include "core/trace/Names.h"

#include "core/base/JsonText.h"
#include "core/base/Text.h"

namespace tracemend {
namespace {

CallRole roleOf(std::string_view name)
{
    const auto has = [name](std::string_view part) { return contains(name, part); };
    if (has("StreamSynchronize") || name == "synchronizeStream" || has("QueueFinish"))
        return CallRole::StreamSync;
    if (has("DeviceSynchronize") || has("CtxSynchronize") || has("ThreadSynchronize"))
        return CallRole::DeviceSync;
    if (has("EventSynchronize") || has("EventWait"))
        return CallRole::EventSync;
    if (has("StreamWaitEvent"))
        return CallRole::StreamWaitEvent;
    if (has("EventRecord"))
        return CallRole::EventRecord;
    if (has("Memcpy"))
        return has("Async") ? CallRole::AsyncCopy : CallRole::BlockingCopy;
    if ((has("Launch") && has("Kernel")) || has("GraphLaunch"))
        return CallRole::KernelLaunch;
    return name.ends_with("Free") || name.ends_with("FreeHost") ? CallRole::Free : CallRole::Other;
}

/// A backend of PyTorch names its work `nccl:all_reduce`, `xccl:send`, `ucc:broadcast` and so on.
bool isBackendAnnotation(std::string_view name)
{
    const std::size_t colon = name.find(':');
    if (colon == npos || name.substr(colon).starts_with("::") || contains(name.substr(0, colon), " "))
        return false;
    const std::string_view backend = name.substr(0, colon);
    return backend.ends_with("ccl") || backend == "ucc" || backend == "mpi";
}

NameTraits traitsOf(std::string_view name)
{
    NameTraits traits;
    traits.aten = name.starts_with("aten::");
    traits.backward = name.starts_with("autograd::engine::");
    traits.gradient = name.substr(0, name.find_last_not_of("0123456789") + 1).ends_with("Backward") ||
                      name.starts_with("torch::autograd::");
    traits.gloo = name.starts_with("gloo:");
    traits.commRecord = name == "record_param_comms";
    traits.commCall = name.starts_with("c10d::");
    traits.commAnnotation = isBackendAnnotation(name);
    traits.glooTransfer = name == "gloo:send" || name.starts_with("gloo:recv");
    traits.waits =
        traits.backward || traits.commCall || traits.commRecord || contains(name, "wait") || contains(name, "Wait");
    traits.qualified = contains(name, "::");
    traits.allocates = name.starts_with("aten::empty") || name.starts_with("aten::new_empty");
    traits.graphLaunch = contains(name, "GraphLaunch");
    traits.hostCopy = name.starts_with("Memcpy") && contains(name, "Pageable");
    traits.toDevice = name.starts_with("Memcpy HtoD");
    traits.beginsCapture = contains(name, "StreamBeginCapture");
    traits.endsCapture = contains(name, "StreamEndCapture");
    traits.role = roleOf(name);
    return traits;
}

} // namespace

NameId Names::intern(std::string_view text)
{
    const std::lock_guard lock(m_mutex);
    if (const NameId known = find(text); known != none)
        return known;
    m_texts.emplace_back(text);
    m_traits.push_back(traitsOf(text));
    return m_ids[m_texts.back()] = size() - 1;
}

NameId Names::find(std::string_view text) const
{
    const auto found = m_ids.find(text);
    return found == m_ids.end() ? none : found->second;
}

NameId NameCache::intern(std::string_view content)
{
    if (const auto found = m_known.find(content); found != m_known.end())
        return found->second;
    constexpr std::size_t mostCached = 1 << 16; // names that never repeat are not worth a second copy
    if (m_known.size() == mostCached)
        m_known.clear();
    return m_known[std::string(content)] = m_names.intern(unescapeJson(content));
}

} // namespace tracemend
