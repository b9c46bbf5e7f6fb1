#include "core/import/link/NameMatch.h"

#include <numeric>

namespace tracemend {
namespace {

bool isOdd(char c)
{
    return c == '\\' || static_cast<unsigned char>(c) < 0x20;
}

/// A name with each character that a JSON escape produced spelled as that escape again, behind `mark`.
std::string respell(std::string_view name, char mark)
{
    constexpr std::string_view meanings = "\\\b\f\n\r\t";
    constexpr std::string_view letters = "\\bfnrt";
    std::string result;
    for (const char c : name) {
        if (const std::size_t at = meanings.find(c); at != std::string_view::npos)
            (result += mark) += at == 0 ? mark : letters[at];
        else
            result += c;
    }
    return result;
}

} // namespace

NameMatch::NameMatch(const Names& names) : m_tokens(names.size()), m_unknown(names.find("unknown"))
{
    std::iota(m_tokens.begin(), m_tokens.end(), NameId());
    for (NameId name{0}; name < names.size(); ++name) {
        if (std::ranges::none_of(names[name], isOdd))
            continue;
        std::string plain = names[name];
        std::ranges::replace(plain, '\\', '/');
        std::erase_if(plain, isOdd);
        if (const NameId other = names.find(plain); other != none)
            m_tokens[name] = other;
    }
}

void restoreBackslashes(HostRecords& host, Names& names)
{
    std::unordered_map<NameId, NameId> restored;
    for (NameId name{0}, count = names.size(); name < count; ++name) {
        if (std::ranges::any_of(names[name], isOdd)) {
            const NameId inDeviceTrace = names.find(respell(names[name], '/'));
            if (inDeviceTrace != none && inDeviceTrace != name)
                restored[name] = names.intern(respell(names[name], '\\'));
        }
    }
    for (OpIndex row{0}; !restored.empty() && row < host.ops.size(); ++row) {
        if (const auto found = restored.find(host.ops[row].name); found != restored.end())
            host.ops.edit(row).name = found->second;
    }
}

} // namespace tracemend
