#pragma once

#include "core/trace/Names.h"
#include "core/trace/Op.h"

namespace tracemend {

// No trace records which thread waited for which, so it is told from when each was idle:
//
//   main      [forward]--\ . . . . . . . . . . /--[optimizer]
//   autograd              [backward][backward]
//
// The builder asks this rule as each thread moves on, since the answer depends on what is exported.

class ThreadChain;
struct Threads;

/// What a thread is doing at one moment.
struct ThreadActivity {
    Nanos idleSince = noTime; ///< Its last operator or call began or ended then.
    Nanos busySince = noTime; ///< When it last woke up.
    bool isMain = false;      ///< It is the one that starts first.
    bool started = false;
    bool inOperator = false;
    bool inBackward = false;
    bool serves = false;            ///< It works for other threads: the autograd engine's, or Gloo's.
    bool inWaitingOperator = false; ///< Such as `wait_tensor`.
    bool runsCollectives = false;   ///< It is one of Gloo's workers.
    bool mayBeWaiting = false;      ///< It is in no operator that computes for as long as it runs.
};

/// Where a thread, idle until `time`, was waiting for others, this makes the wait an edge. `caller` is the thread that
/// asked for the Gloo operator which begins then, or null.
void findHandOff(Threads& threads, ThreadChain& chain, Nanos time, ThreadChain* caller);

/// Whether an operator computes for as long as it runs, whatever other threads do meanwhile.
bool neverWaits(const Op& op, NameTraits traits, bool isLeaf);

} // namespace tracemend
