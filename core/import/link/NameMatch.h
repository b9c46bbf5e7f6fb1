#pragma once

#include "core/import/read/HostReader.h"

namespace tracemend {

/// Compares names across the two traces, which spell some of them differently: Kineto turns backslashes into
/// slashes, leaves out line breaks, and writes `unknown` for what it cannot print.
class NameMatch {
public:
    explicit NameMatch(const Names& names);

    /// The same for all spellings of a name.
    NameId token(NameId name) const { return m_tokens[name]; }
    bool agree(NameId hostName, NameId eventName) const
    {
        return m_tokens[hostName] == m_tokens[eventName] || eventName == m_unknown;
    }

private:
    std::vector<NameId> m_tokens;
    NameId m_unknown;
};

/// The observer does not escape names, so `C:\temp` reads as valid JSON with a tab in it. Where the device trace
/// has the name with a slash in that place, this restores the backslash.
void restoreBackslashes(HostRecords& host, Names& names);

} // namespace tracemend
