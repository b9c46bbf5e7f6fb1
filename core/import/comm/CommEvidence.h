#pragma once

#include "core/import/comm/Libraries.h"
#include "core/trace/Trace.h"

namespace tracemend {

/// What the records around a collective, a send or a receive say about it. Earlier sources win.
struct CommEvidence {
    std::string name; ///< PyTorch's name for it, such as `allreduce` or `wait`.
    std::int64_t bytes = -1;
    std::int64_t elements = -1; ///< Where a list of tensors has shapes and no type.
    std::string group;          ///< A group's name.
    std::string groupHandle;    ///< The pointer or id that stands for a group in old schemas.
    std::vector<int> members;   ///< Global ranks.
    std::int64_t groupSize = 0;
    std::int64_t localPeer = -1; ///< Counted within the group.
    std::int64_t globalPeer = -1;
    std::int64_t tag = 0;
    std::int64_t sequence = -1; ///< Twice the group's count, and 1 more for sends and receives, which count apart.
    std::int64_t outputBytes = -1;
    std::string inputSplits;
    std::string outputSplits;
    std::string source;

    CommType type() const { return commTypeOf(name); }

    /// The arguments that Kineto gives a kernel or a `record_param_comms` event.
    void readEventArguments(const Json& arguments, const char* whose);
    /// A `record_param_comms` host record, of any era.
    void readParamRecord(const Json& record);
    /// Each of the next three reads an operator from its host record, or else from the arguments of its event.
    /// A `c10d::` operator.
    void readCall(const std::string& opName, const Json& record, const Json& arguments);
    /// An annotation such as `nccl:all_reduce` or `gloo:send`.
    void readAnnotation(const std::string& opName, const Json& record, const Json& arguments);
    /// An operator of a library. Of a group's name it takes only one that `groups` has, unless that is empty.
    void readLibraryOperator(const std::string& opName, const KnownOperator& known, const Json& record,
                             const Json& arguments, const Groups& groups);
};

/// The bytes of an operator's first tensor, or list of tensors, from an argument on. -1 if it has none.
std::int64_t firstTensorBytes(const Trace& trace, const Op& op, int argument = 0);

} // namespace tracemend
