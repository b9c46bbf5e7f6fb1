#pragma once

#include "core/base/Json.h"
#include "core/base/Source.h"

namespace tracemend::test {

using Strings = std::vector<std::string>;

/// The values of the ET's `NodeType` that tests ask for.
enum class NodeType : std::uint8_t { Metadata = 1, Compute = 4, Send = 5, Receive = 6, Collective = 7 };

/// A node as a consumer sees it. Times are microseconds.
struct ExportedNode {
    std::uint64_t id = 0;
    std::string name;
    NodeType type = NodeType::Compute;
    std::vector<std::uint64_t> controlDeps;
    std::vector<std::uint64_t> dataDeps;
    std::int64_t start = 0;
    std::int64_t duration = 0;
    std::string inputs;
    Json attributes = Json::object();

    const Json& operator[](const char* attribute) const { return member(attributes, attribute); }
    bool onDevice() const { return (*this)["is_cpu_op"] != true; }
    bool measured() const { return !attributes.contains("origin"); }
};

/// An ET, read by protobuf's own parser and none of the product's code.
struct Et {
    std::vector<ExportedNode> nodes;

    static Et parse(const std::string& bytes);
    static Et read(const Path& path);
    /// Writes the nodes as they are, with no checks.
    std::string bytes() const;

    /// Each throws if there is no such node. A node that continues an operator does not count as one of that name.
    const ExportedNode& named(std::string_view name, int nth = 0) const;
    const ExportedNode& withId(std::uint64_t id) const;

    Strings measuredNames(bool onDevice) const;
    /// One attribute of each node of a type.
    Json valuesOf(NodeType type, const char* attribute) const;
    /// By `data_deps`, directly or not.
    bool dependsOn(const ExportedNode& later, const ExportedNode& earlier) const;
    /// The length of the longest chain of `data_deps`.
    std::int64_t replay(bool freeDevice = false) const;
    /// The breaches of the rule that ids ascend and each dependency names an earlier node once; so, of any cycle.
    Strings faults() const;
};

std::string readFile(const Path& path);

} // namespace tracemend::test
