#pragma once

#include "core/trace/Names.h"
#include "core/trace/Op.h"

namespace tracemend {

// No trace records which thread waited for which, so it is told from when each was idle:
//
//   main      [forward]--\ . . . . . . . . . . /--[optimizer]
//   autograd              [backward][backward]
//
// These functions only decide. They are asked as each thread moves on, since the answer depends on what is exported.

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

/// Whether another thread must have woken one that moves on at `time`. `called` says that it begins a Gloo operator.
bool isWoken(const ThreadActivity& thread, Nanos time, bool called);
/// Whether a thread can be the one that woke another.
bool canWake(const ThreadActivity& thread);
/// Whether a thread's idle interval until `time` is worth looking into.
bool mayHaveWaited(const ThreadActivity& thread, Nanos time, bool woken);
/// Whether a thread, idle until `time`, was waiting for another to finish.
bool waitedFor(const ThreadActivity& thread, const ThreadActivity& other, Nanos time, bool knowsTensors);

/// The same for a Gloo collective, which ended at `end` and whose result may be needed much later.
bool waitedForCollective(const ThreadActivity& thread, Nanos end, Nanos time, bool knowsTensors);
/// Whether an operator computes for as long as it runs, whatever other threads do meanwhile.
bool neverWaits(const Op& op, NameTraits traits, bool isLeaf);

/// A Gloo operator that ended before its caller needed it leaves no wait to see. Where no tensors say
/// more, this says whether the operator that the caller begins next is taken to need it.
bool needsFinishedTransfers(const ThreadActivity& thread, const Names& names, NameId next);

} // namespace tracemend
