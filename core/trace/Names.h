#pragma once

#include "core/base/Types.h"

#include <deque>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace tracemend {

/// What a runtime or driver call does, as far as the graph cares. The vendor's prefix does not matter.
enum class CallRole : std::uint8_t {
    Other,
    KernelLaunch,
    BlockingCopy,
    AsyncCopy,
    StreamSync,
    DeviceSync,
    EventSync,
    StreamWaitEvent,
    EventRecord,
    Free,
};

/// What a name says about whatever carries it, worked out once for each name.
struct NameTraits {
    bool aten : 1 = false;         ///< Computes for as long as it runs, and never waits for another thread.
    bool backward : 1 = false;     ///< A task of the autograd engine.
    bool gradient : 1 = false;     ///< The function of such a task. Old traces have no scope around it.
    bool gloo : 1 = false;         ///< Communication that runs on the host.
    bool glooTransfer : 1 = false; ///< A send or a receive, whose event lasts until it has been waited for.
    bool waits : 1 = false;        ///< An operator that may block its thread, such as `wait_tensor`.
    bool qualified : 1 = false;    ///< It has a namespace, as the operators of the dispatcher do.
    bool allocates : 1 = false;    ///< Its output is memory that nothing has written yet.
    bool graphLaunch : 1 = false;
    bool commRecord : 1 = false;     ///< `record_param_comms`
    bool commCall : 1 = false;       ///< `c10d::...`
    bool commAnnotation : 1 = false; ///< `nccl:...`
    bool hostCopy : 1 = false;       ///< A copy to or from pageable memory, which holds up its caller.
    bool toDevice : 1 = false;       ///< A copy from the host.
    bool beginsCapture : 1 = false;  ///< Of a CUDA or HIP graph.
    bool endsCapture : 1 = false;
    CallRole role = CallRole::Other;
};

struct TextHash {
    using is_transparent = void; // NOLINT(readability-identifier-naming): the standard's name
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
};

template <typename Value>
using TextMap = std::unordered_map<std::string, Value, TextHash, std::equal_to<>>;

/// Interned names. Ids depend on the order in which threads arrive, so no output may be ordered by them.
class Names {
public:
    /// Safe from several threads, while no other member is used.
    NameId intern(std::string_view text);
    /// `none` if the text was never interned.
    NameId find(std::string_view text) const;

    const std::string& operator[](NameId name) const { return m_texts[name]; }
    NameTraits traits(NameId name) const { return m_traits[name]; }
    NameId size() const { return NameId(m_texts.size()); }

private:
    std::mutex m_mutex;
    std::deque<std::string> m_texts;
    std::vector<NameTraits> m_traits;
    std::unordered_map<std::string_view, NameId> m_ids;
};

/// One thread's way to intern JSON strings without taking the lock each time.
class NameCache {
public:
    explicit NameCache(Names& names) : m_names(names) {}
    /// `content` is what stands between the quotes, with its escapes.
    NameId intern(std::string_view content);

private:
    Names& m_names;
    TextMap<NameId> m_known;
};

} // namespace tracemend
