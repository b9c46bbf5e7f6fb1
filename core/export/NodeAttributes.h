#pragma once

#include "core/import/read/EtMessages.h"
#include "core/target/ExportGraph.h"

namespace tracemend {

/// Gives a node the type and the attributes of a collective, a send or a receive, in place of any that it had.
/// One that is incomplete becomes compute, with what is known of it; a null one becomes plain compute.
void setCommunication(EtNode& node, const Comm* comm, int rank);

/// Marks a node as no longer what was measured, unless it is marked already.
void markOrigin(EtNode& node, const std::string& origin);

/// Each gives a message that was made from the model whatever the export graph has changed.
void applyChanges(const ExportGraph& graph, const ExportNode& node, EtNode& message);
void applyChanges(const ExportGraph& graph, EtMetadata& metadata);

/// Gives a message the id and the dependencies of a node.
void setIdAndInputs(const ExportGraph& graph, Index position, EtNode& message);

/// The closing node, which has no source.
EtNode closingMessage(const ExportGraph& graph, Index position);

} // namespace tracemend
