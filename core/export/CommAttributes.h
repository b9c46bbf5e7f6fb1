#pragma once

#include "core/import/read/EtMessages.h"
#include "core/trace/Comm.h"

namespace tracemend {

/// Gives a node the type and the attributes of a collective, a send or a receive, in place of any that it had.
/// One that is incomplete becomes compute, with what is known of it; a null one becomes plain compute.
void setCommunication(EtNode& node, const Comm* comm, int rank);

/// Marks a node as no longer what was measured, unless it is marked already.
void markOrigin(EtNode& node, const std::string& origin);

} // namespace tracemend
