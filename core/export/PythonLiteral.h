#pragma once

#include <string>
#include <string_view>

namespace tracemend {

/// Appends valid JSON as Python prints the value that it stands for: `[1, 'cuda:0', False, None, 1e-05]`.
void appendPythonLiteral(std::string& out, std::string_view json);

} // namespace tracemend
