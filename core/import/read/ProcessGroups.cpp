#include "core/import/read/ProcessGroups.h"

#include "core/base/JsonMender.h"
#include "core/base/Limits.h"

namespace tracemend {
namespace {

void noteWorldSize(std::optional<std::int64_t> size, Trace& trace)
{
    if (size && *size > 0 && *size <= limits::ranks && trace.worldSize == 0)
        trace.worldSize = static_cast<int>(*size);
}

void readGroups(const Json& list, Trace& trace)
{
    if (!list.is_array())
        return;
    for (const Json& group : list) {
        const std::string name = textOf(member(group, group.contains("pg_name") ? "pg_name" : "pg_id"));
        if (const std::string text = textOf(member(group, "pg_desc")); !text.empty() && text != "undefined")
            trace.groupDescriptions.try_emplace(name, text);
        const Json& listed = member(group, "ranks");
        const std::vector<int> ranks = rankList(listed);
        const auto size = integerOf(member(group, group.contains("pg_size") ? "pg_size" : "group_size"));
        const bool everyone = listed.is_array() && listed.empty();
        if (everyone)
            noteWorldSize(size, trace);
        // A list with no size behind it may be the one that was cut short.
        const bool whole =
            size ? static_cast<std::size_t>(*size) == ranks.size() : &group != &list.back() || !ranks.empty();
        if (!name.empty() && (everyone || whole || (size && *size == trace.worldSize)))
            trace.groups.try_emplace(name, whole ? ranks : std::vector<int>());
    }
}

} // namespace

std::vector<int> rankList(const Json& value)
{
    const Json list = value.is_string() ? parseMended(value.get_ref<const std::string&>()) : value;
    std::vector<int> ranks;
    if (!list.is_structured())
        return ranks;
    for (const auto& item : list.items()) {
        const auto rank = integerOf(list.is_object() ? Json(item.key()) : item.value());
        if (!rank || *rank < 0 || *rank >= limits::ranks)
            return {};
        ranks.push_back(static_cast<int>(*rank));
    }
    return ranks;
}

void readGroupList(std::string_view text, Trace& trace)
{
    if (const std::size_t begin = text.find("[{"); begin != std::string_view::npos)
        readGroups(parseMended(text.substr(begin)), trace);
}

void readDistributedInfo(const Json& info, Trace& trace)
{
    noteWorldSize(integerOf(member(info, "world_size")), trace);
    readGroups(member(info, "pg_config"), trace);
}

void readOwnGroups(const Json& header, Trace& trace)
{
    noteWorldSize(integerOf(member(header, "world_size")), trace);
    const Json& stated = member(header, "process_groups");
    const Json groups = stated.is_string() ? parseMended(stated.get_ref<const std::string&>()) : stated;
    if (groups.is_object()) {
        for (const auto& group : groups.items())
            trace.groups.try_emplace(group.key(), rankList(group.value()));
    }
}

} // namespace tracemend
