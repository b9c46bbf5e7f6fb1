#pragma once

#include "core/import/files/JsonFields.h"
#include "core/import/read/HostReader.h"

namespace tracemend {

/// Reads the fields that linked JSON adds to host records, for one thread's share of a file.
class LinkedFieldReader {
public:
    explicit LinkedFieldReader(NameCache& names) : m_names(names) {}

    void beginRecord() { m_record = {}; }
    /// False if the field is none of linked JSON's.
    bool readField(fields::Key key, fields::Value& value);
    /// Gives the op its time and its state.
    void endRecord(Op& op);
    void keepRecord() { m_kept.push_back(std::move(m_record)); }
    /// Hands over the records that were kept, before their ops are appended.
    void commit(HostRecords& out);

private:
    struct Record {
        LinkedFields linked;
        Nanos start = noTime;
        Nanos duration = 0;
        std::uint64_t handOff = noId;
        std::uint64_t inferredHandOff = noId;
        std::string_view state;
        bool onDevice = false;
        bool hasComm = false;
        bool byParam = false;
        std::vector<StatedDependency> dependencies;
        std::vector<Call> calls;
        std::vector<Sync> syncs;
    };

    bool readOwnField(fields::Key key, fields::Value& value);
    void readKernelArguments(fields::Value& arguments);
    void readDependencies(fields::Value& list, EdgeKind kind, bool reversed);
    void readCall(fields::Value entry);

    NameCache& m_names;
    Record m_record;
    std::vector<Record> m_kept;
};

} // namespace tracemend
