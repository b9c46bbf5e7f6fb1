#pragma once

namespace tracemend {

/// Gives the system the memory that has been freed between pages still in use, which free() alone does not.
void giveBackMemory();

} // namespace tracemend
