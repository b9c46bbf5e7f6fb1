#pragma once

#include "core/base/Progress.h"
#include "core/import/comm/CommEvidence.h"

namespace tracemend {

/// One collective, send or receive as the program called it. The traces show it as several operators, one inside the
/// other, of which any may be absent:
///
///   _c10d_functional::all_reduce > c10d::allreduce_ > record_param_comms > nccl:all_reduce > the kernel
///   library operator               call               record               annotation        work
struct CommCall {
    OpIndex op = none; ///< The outermost that belongs to it alone.
    OpIndex call = none;
    OpIndex record = none;
    std::vector<OpIndex> annotations;
    Index around = none;       ///< The library operator's CommCall, if it lies in one.
    bool isOfLibrary = false;  ///< It is a library operator.
    bool blocksCaller = false; ///< It has `async_op=False`.
    bool holdsOthers = false;  ///< A library operator that only passes the call on.
    bool isBarrier = false;    ///< Barriers are carried out as all-reduces of one element.
    std::string group;         ///< As the capture script marked it.
    CommEvidence evidence;

    std::vector<OpIndex> work; ///< The device ops launched under it, or its Gloo operators.
    OpIndex carrier = none;    ///< The op whose node communicates.
    bool captured = false;     ///< Its launch went into a graph.
    bool lostKernel = false;   ///< Its launch has no device op.

    /// A `wait` record is none, nor is a bare `nccl:coalesced`.
    bool communicates() const { return !holdsOthers && evidence.type() != CommType::Unknown; }
    bool awaitsWork() const { return communicates() && carrier == none && !captured && evidence.groupSize != 1; }
};

struct CommCalls {
    std::vector<CommCall> list; ///< In the order in which they began.
    ByOp<Index> ofHostOp;       ///< The innermost around each op, or `none`.
    std::vector<OpIndex> glooOps;

    /// Null for `none`, and for an op in no call.
    CommCall* around(OpIndex op) { return op == none || ofHostOp[op] == none ? nullptr : &list[ofHostOp[op]]; }
};

/// Finds the calls, and reads what their operators say. O(n).
CommCalls findCommCalls(const Trace& trace, const Progress& progress);

} // namespace tracemend
