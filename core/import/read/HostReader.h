#pragma once

#include "core/base/Progress.h"
#include "core/trace/TensorUse.h"
#include "core/trace/Trace.h"

namespace tracemend {

/// What linking needs of a host record, and nothing afterwards does.
struct HostKeys {
    std::uint64_t parentId = noId;
    std::uint64_t recordId = 0; ///< `rf_id`
    std::int32_t sequence = -1;
    Index thread = 0;
};

/// The fields that linked JSON adds to a node. Those from `hostId` on are written by Tracemend alone.
struct LinkedFields {
    std::int64_t stream = 0;
    std::uint64_t hostId = noId;
    std::uint64_t correlation = noId;
    TrackIndex track = none;
};

/// A dependency that a node of linked JSON states, by the row of that node.
struct StatedDependency {
    OpIndex row = none;
    std::uint64_t id = noId;
    EdgeKind kind = EdgeKind::Data;
    bool reversed = false; ///< The node named depends on this one.
    bool awaited = false;  ///< No edge: the collective that a `wait` record names.
};

/// The records of a host trace or of linked JSON, in file order.
struct HostRecords {
    OpRows ops;
    Column<HostKeys, OpIndex> keys;
    Column<LinkedFields, OpIndex> linked; ///< Empty for a host trace.
    std::vector<StatedDependency> dependencies;
    std::vector<Call> calls; ///< `op` is a row.
    std::vector<Sync> syncs; ///< `call` is an index into `calls`.
    std::vector<OpIndex> rowsWithComm;
    bool linkedByParam = false; ///< Its ids are not in the order of the calls.
    Column<TensorUse> tensors;  ///< Of a host trace, in the order of its records.
    bool anyTensorOnDevice = false;
};

/// Reads a host trace of any schema, told by the shape of each record, or linked JSON.
HostRecords readHostRecords(TraceFile& file, bool linked, Names& names, Progress& progress);

/// The kind of op that a host record of this name is.
OpKind hostKindOf(std::string_view name);

/// The flags of an Op as the letters of linked JSON's `state`.
std::string stateLetters(const Op& op);

} // namespace tracemend
