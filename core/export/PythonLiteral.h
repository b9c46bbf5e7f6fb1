#pragma once

#include "core/trace/Names.h"

#include <string>
#include <string_view>

namespace tracemend {

/// Appends valid JSON as Python prints the value that it stands for: `[1, 'cuda:0', False, None, 1e-05]`.
void appendPythonLiteral(std::string& out, std::string_view json);

/// The literals of the shapes and types that one thread has met. A capture has a few hundred, and repeats them.
class KnownLiterals {
public:
    /// Each is valid until the next call.
    const std::string& ofTypes(std::string_view json) { return find(m_types, json, false); }
    /// A size that was written as 32.0 becomes 32.
    const std::string& ofShapes(std::string_view json) { return find(m_shapes, json, true); }

private:
    static const std::string& find(TextMap<std::string>& known, std::string_view json, bool areWholeNumbers);

    TextMap<std::string> m_types;
    TextMap<std::string> m_shapes;
};

} // namespace tracemend
