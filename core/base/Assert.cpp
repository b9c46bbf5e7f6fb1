#include "core/base/Assert.h"

#include <fmt/format.h>

#include <stdexcept>

namespace tracemend {

void failAssertion(const char* condition, const char* file, int line)
{
    throw std::logic_error(fmt::format("this is a bug in Tracemend: \"{}\" failed at {}:{}", condition, file, line));
}

} // namespace tracemend
