#pragma once

#include "core/graph/Model.h"

namespace tracemend {

/// One field, as two records that belong together have it. A value that a record lacks is empty.
struct ComparedField {
    enum class JobDiagnostics : std::uint8_t { Agrees, Differs, OnlyOne };

    std::string name;
    std::string first;
    std::string second;
    JobDiagnostics diagnostics = JobDiagnostics::OnlyOne;
    std::string remark; ///< "off by 1"
};

struct RecordComparison {
    std::string firstTitle;
    std::string secondTitle;
    std::vector<ComparedField> fields;
};

/// An operator's host record beside its event, or a device op's launch call beside its own event.
RecordComparison compareRecords(const Model& model, OpIndex op);

} // namespace tracemend
