#pragma once

#include "core/trace/Trace.h"

namespace tracemend {

/// What the records around a collective, a send or a receive say about it. Earlier sources win.
struct CommEvidence {
    std::string name; ///< PyTorch's name for it, such as `allreduce` or `wait`.
    std::int64_t bytes = -1;
    std::string group;        ///< A group's name.
    std::string groupHandle;  ///< The pointer or id that stands for a group in old schemas.
    std::vector<int> members; ///< Global ranks.
    std::int64_t groupSize = 0;
    std::int64_t localPeer = -1; ///< Counted within the group.
    std::int64_t globalPeer = -1;
    std::int64_t tag = 0;
    std::int64_t sequence = -1;
    std::string source;

    CommType type() const { return commTypeOf(name); }

    /// The arguments that Kineto gives a kernel or a `record_param_comms` event.
    void readEventArguments(const Json& arguments, const char* whose);
    /// A `record_param_comms` host record, of any era.
    void readParamRecord(const Json& record);
    /// A `c10d::` operator, or an annotation such as `nccl:all_reduce` or `gloo:send`, from either trace.
    void readOperator(const std::string& opName, const Json& record, const Json& arguments);
};

} // namespace tracemend
