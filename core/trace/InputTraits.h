#pragma once

#include "core/base/JsonFwd.h"

#include <string_view>

namespace tracemend {

/// What the later stages may assume of a trace. Its reader says so here, and no other code asks which format it had.
struct InputTraits {
    /// Both a host trace and a device trace were read, so that what only one of them has is worth a word.
    bool isPair = false;
    /// An operator without a time is a fault.
    bool expectsTimes = false;
    /// A device op without a launcher is a fault, and is left out.
    bool expectsLaunchers = true;
    /// A placeholder stands for a record that is missing here, and not for one that an earlier tool dealt with.
    bool expectsParents = true;
    /// An operator's duration covers its children. Otherwise it is self time already, and is exported as it stands.
    bool durationsIncludeChildren = true;
    /// The ids of all ops, on the host and on the device, are in the order of launch, which their times may not be.
    bool idsInLaunchOrder = false;
    /// The input states edges, so a cycle or a wrong replay may be its own fault.
    bool statesEdges = false;
    /// Each time belongs to the op that carries it, so that waits between threads can be told from the times.
    bool timesAreOwn = true;
    /// `Trace::tensorFlows` is complete, so nothing need be assumed about where a result is needed.
    bool knowsTensors = false;

    /// Which of several records with one id counts, in words.
    std::string_view duplicateRule = "The record that the device trace confirms counts, or else the first. To keep "
                                     "another, drop the one that counts.";
    /// Turns the bytes of a host record into JSON.
    Json (*decodeRecord)(std::string_view) = nullptr;
};

} // namespace tracemend
