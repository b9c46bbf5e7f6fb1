#pragma once

#include "core/repair/Repaired.h"

namespace tracemend {

/// Sets what the edit gives. Of a batch, only the parts that are incomplete are changed, if there are any.
void editCommunication(Repaired& state, const std::vector<OpIndex>& ops, const CommEdit& edit);

/// Marks each op whose name matches, or that of its launcher or its call. Where some of them agree with the rule in
/// all that is known of them, only those are meant; so a size or a type tells apart calls of one name. What the rule
/// leaves open comes from the launcher's first tensor, and from the only group that fits. False if nothing matches.
bool markCommunication(Repaired& state, const action::MarkComm& mark);

} // namespace tracemend
