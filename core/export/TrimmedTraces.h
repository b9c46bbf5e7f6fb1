#pragma once

#include "core/base/OutputFile.h"
#include "core/export/CutTrace.h"
#include "core/graph/Model.h"

namespace tracemend {

/// Writes what a model keeps of each of its files as valid JSON. Records that are sound and that no repair touches keep
/// their bytes.
class TrimWriter {
public:
    /// `tables` is the name of the file that writeTables() will write, or empty.
    TrimWriter(const Model& model, std::string tables, Progress& progress)
        : m_model(model), m_tables(std::move(tables)), m_progress(progress)
    {
    }

    void writeHostTrace(OutputFile& file);
    void writeDeviceTrace(const TraceFile& device, OutputFile& file);
    /// Once the traces have been written. See TrimFile.h.
    void writeTables(OutputFile& file);

private:
    Json headerOf(const TraceFile& file) const;

    const Model& m_model;
    std::string m_tables;
    Progress& m_progress;
    WrittenRecords m_written;
    std::uint64_t m_deviceBytes = 0;
};

/// Whether a model keeps any op of a device trace.
bool keepsAnyOf(const Model& model, const TraceFile& device);
} // namespace tracemend
