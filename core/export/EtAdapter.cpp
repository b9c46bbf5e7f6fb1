#include "core/export/EtAdapter.h"

#include "core/export/CommAttributes.h"
#include "core/import/files/EtStream.h"
#include "core/target/HostDropper.h"

#include "chakra_et.pb.h"
#include "core/base/Json.h"
#include "core/import/read/HostReader.h"
#include "core/replay/UnitGraph.h"

#include <array>
#include <fmt/format.h>
#include <numeric>

namespace tracemend {
namespace {

/// Older converters write the stream as the `tid`. The parts of a batch run side by side, so they are in none.
std::optional<std::int64_t> streamOf(const EtNode& node)
{
    if (findAttribute(node, "comm_part"))
        return std::nullopt;
    const auto stream = numberOf(node, "stream");
    return stream ? stream : numberOf(node, "tid");
}

bool communicates(const EtNode& node)
{
    return (node.type() >= ChakraProtoMsg::COMM_SEND_NODE && node.type() <= ChakraProtoMsg::COMM_COLL_NODE) ||
           findAttribute(node, "comm_incomplete");
}

bool isMemoryNode(const EtNode& node)
{
    return node.type() == ChakraProtoMsg::MEM_LOAD_NODE || node.type() == ChakraProtoMsg::MEM_STORE_NODE;
}

Unit simulatorUnitOf(const EtNode& node)
{
    if (numberOf(node, "is_cpu_op").value_or(0) != 0)
        return Unit::Host;
    if (node.type() == ChakraProtoMsg::COMP_NODE)
        return Unit::Compute;
    return node.type() == ChakraProtoMsg::COMM_RECV_NODE ? Unit::Unlimited : Unit::Communication;
}

/// The groups, by name, as the inputs of `process_group:init` list them.
std::string groupListText(const Groups& groups)
{
    Json list = Json::array();
    for (const auto& [name, members] : groups)
        list.push_back({{"pg_name", name}, {"ranks", members}, {"group_size", members.size()}});
    return "['" + jsonText(list) + "']";
}

/// The groups that the collectives of a resized job use. Each has all the ranks.
Groups resizedGroups(const AdaptOptions& options)
{
    std::vector<int> everyone(static_cast<std::size_t>(options.worldSize));
    std::iota(everyone.begin(), everyone.end(), 0);
    Groups groups;
    for (const SimulatedComm& simulated : *options.comms) {
        if (simulated.comm)
            groups.try_emplace(simulated.comm->group, everyone);
    }
    return groups;
}

class Adapter {
public:
    Adapter(const AdaptOptions& options, AdaptedEt& result)
        : m_options(options), m_result(result), m_shortened(options.shortened)
    {
    }

    /// False if the node is left out.
    bool adapt(EtNode& node)
    {
        m_nextId = node.id() + 1;
        const Index position = m_nextPosition++;
        const bool onHost = numberOf(node, "is_cpu_op").value_or(0) != 0;
        const bool isMetadata = node.type() == ChakraProtoMsg::METADATA_NODE;
        if (m_options.dropHost && ((onHost && !communicates(node)) || isMetadata)) {
            m_dropper.drop(node);
            count("host nodes are left out, with the order through them kept");
            return false;
        }
        if (m_options.dropHost)
            bridgeHostNodes(node, onHost);
        if (m_options.worldSize > 0 && hostKindOf(node.name()) == OpKind::GroupInit) {
            node.mutable_inputs()->set_values(groupListText(resizedGroups(m_options)));
            change(node, "the list of process groups has the new ranks");
        }
        const TypesByName types = typesOf(node);
        if (m_options.comms && communicates(node))
            replaceCommunication(node, onHost);
        if (m_options.forAstraSim)
            adaptForAstraSim(node, position);
        countRetyped(node, types);
        if (m_options.copyOf)
            markOrigin(node, "adapted");
        return true;
    }

    /// The simulator aborts on a rank with no node, and on one whose last event is a send or a receive.
    std::optional<EtNode> closingNode()
    {
        if (!m_options.forAstraSim || (!m_ids.empty() && m_unawaited.empty()))
            return std::nullopt;
        EtNode node;
        node.set_id(m_nextId);
        node.set_name("[end]");
        node.set_type(ChakraProtoMsg::COMP_NODE);
        node.mutable_data_deps()->Assign(m_unawaited.begin(), m_unawaited.end());
        attribute(node, "is_cpu_op").set_bool_val(!m_options.dropHost);
        change(node, "a closing node follows the last sends and receives, or stands for a rank with no work");
        count("an edge is added from a last send or receive to the closing node", m_unawaited.size());
        adaptForAstraSim(node, none);
        return node;
    }

    Nanos replayOnly(const Progress& progress) const { return m_units.run(progress); }

private:
    /// The attributes of which some feeder reads only one type.
    static constexpr std::array<std::string_view, 9> typedNames = {
        "is_cpu_op", "num_ops", "tensor_size", "comm_type", "comm_size", "comm_src", "comm_dst", "comm_tag", "pg_name"};
    using TypesByName = std::array<int, typedNames.size()>;

    static TypesByName typesOf(const EtNode& node)
    {
        TypesByName types{};
        for (const EtAttribute& each : node.attr()) {
            if (const auto* known = std::ranges::find(typedNames, each.name()); known != typedNames.end())
                types[static_cast<std::size_t>(known - typedNames.begin())] = each.value_case();
        }
        return types;
    }

    void countRetyped(const EtNode& node, const TypesByName& before)
    {
        const TypesByName after = typesOf(node);
        for (std::size_t at = 0; at < typedNames.size(); ++at) {
            if (before[at] != 0 && after[at] != 0 && before[at] != after[at])
                count(fmt::format("the attribute {} has the type that every feeder reads", typedNames[at]));
        }
    }

    void count(const std::string& what, std::size_t times = 1)
    {
        if (times > 0)
            m_result.adaptations[what] += times;
    }

    void change(EtNode& node, const std::string& what)
    {
        count(what);
        markOrigin(node, "adapted");
        std::string& listed = *attribute(node, "adaptation").mutable_string_val();
        (listed += listed.empty() ? "" : "; ") += what;
    }

    void bridgeHostNodes(EtNode& node, bool onHost)
    {
        std::set<std::uint64_t> before(node.data_deps().begin(), node.data_deps().end());
        before.insert(node.ctrl_deps().begin(), node.ctrl_deps().end());
        m_dropper.keep(node, onHost ? std::nullopt : streamOf(node));
        for (const std::uint64_t id : node.data_deps()) {
            if (!before.contains(id))
                count("an edge is added for an order that went through the host");
        }
    }

    void replaceCommunication(EtNode& node, bool onHost)
    {
        const SimulatedComm& simulated = m_options.comms->at(m_nextComm++);
        setCommunication(node, simulated.comm ? &*simulated.comm : nullptr, m_options.rank);
        if (!simulated.incomplete.empty())
            attribute(node, "comm_incomplete").set_string_val(simulated.incomplete);
        for (const std::string& what : simulated.changes)
            change(node, what);
        if (m_options.forAstraSim && onHost && (simulated.comm || m_options.dropHost)) {
            attribute(node, "is_cpu_op").set_bool_val(false);
            change(node, "communication on the host is on the device");
        }
    }

    void adaptForAstraSim(EtNode& node, Index position)
    {
        for (const std::uint64_t id : node.data_deps())
            m_unawaited.erase(id);
        const bool canAccessMemory = isMemoryNode(node) && findAttribute(node, "tensor_size");
        m_result.hasMemoryNodes |= canAccessMemory;
        if (node.type() != ChakraProtoMsg::COMP_NODE && !communicates(node) && !canAccessMemory) {
            node.set_type(ChakraProtoMsg::COMP_NODE);
            change(node, "metadata nodes, and memory nodes with no size, which abort the simulator, are compute");
        }
        attribute(node, "is_cpu_op").set_bool_val(simulatorUnitOf(node) == Unit::Host);
        shortenIdleTime(node, position);
        if (simulatorUnitOf(node) == Unit::Compute)
            completeCost(node);
        if (node.type() == ChakraProtoMsg::COMM_COLL_NODE)
            followLastCollective(node);
        else if (communicates(node))
            m_unawaited.insert(node.id());
        schedule(node);
    }

    void shortenIdleTime(EtNode& node, Index position)
    {
        if (m_shortened.empty() || m_shortened.front().position != position)
            return;
        const Nanos duration = m_shortened.front().duration;
        m_shortened = m_shortened.subspan(1);
        node.set_duration_micros(static_cast<std::uint64_t>((duration + microsecond / 2) / microsecond));
        attribute(node, "duration_ns").set_int64_val(duration);
        change(node, node.name() == "[backlog]" ? "a backlog takes no time, so that the device starts idle"
                                                : "a gap keeps only the time in which its unit had no other work");
    }

    /// Roofline mode never finishes a node with no operation or no byte.
    void completeCost(EtNode& node)
    {
        std::int64_t bytes = numberOf(node, "tensor_size").value_or(0);
        const std::int64_t operations = numberOf(node, "num_ops").value_or(0);
        if (bytes <= 0) {
            const double seconds = operations > 1 ? 0 : static_cast<double>(node.duration_micros()) / 1e6;
            bytes = std::llround(std::clamp<double>(seconds * m_options.memoryBytesPerSecond, 1, maxCommBytes));
            attribute(node, "cost_from_time").set_bool_val(true);
            count("for roofline mode, a device node with no known work moves the bytes that take its measured time");
        } else if (operations <= 0) {
            count("for roofline mode, a kernel that only moves data has one operation");
        }
        attribute(node, "num_ops").set_int64_val(std::max<std::int64_t>(operations, 1));
        attribute(node, "tensor_size").set_uint64_val(static_cast<std::uint64_t>(bytes));
    }

    /// The simulator runs one collective at a time, so all ranks must come to them in the same order.
    void followLastCollective(EtNode& node)
    {
        if (m_lastCollective && std::ranges::count(node.data_deps(), *m_lastCollective) == 0) {
            node.add_data_deps(*m_lastCollective);
            count("an edge is added from each collective to the next, since the simulator runs one at a time");
        }
        m_lastCollective = node.id();
    }

    /// In the simulator a node with no duration takes a nanosecond.
    void schedule(const EtNode& node)
    {
        for (const auto* list : {&node.ctrl_deps(), &node.data_deps()}) {
            for (const std::uint64_t id : *list) {
                if (const auto found = std::ranges::lower_bound(m_ids, id); found != m_ids.end())
                    m_units.addInput(static_cast<Index>(found - m_ids.begin()));
            }
        }
        const auto micros =
            static_cast<Nanos>(std::min<std::uint64_t>(node.duration_micros(), maxDuration / microsecond));
        m_units.add(simulatorUnitOf(node), std::max<Nanos>(micros * microsecond, 1));
        m_ids.push_back(node.id());
    }

    const AdaptOptions& m_options;
    AdaptedEt& m_result;
    std::span<const ShortenedIdle> m_shortened; ///< Those that are still to come.
    HostDropper m_dropper;
    UnitGraph m_units;
    std::vector<std::uint64_t> m_ids; ///< Of the nodes in `m_units`, ascending.
    std::size_t m_nextComm = 0;
    Index m_nextPosition = 0;
    std::optional<std::uint64_t> m_lastCollective;
    std::set<std::uint64_t> m_unawaited;
    std::uint64_t m_nextId = 0;
};

constexpr std::size_t adapterBufferSize = std::size_t{256} << 10;

} // namespace

AdaptedEt adaptEt(const Path& from, OutputFile& to, const AdaptOptions& options, Progress& progress)
{
    const Source source(from);
    progress.beginStage("Adapting", source.storedSize());
    EtStream stream(source);
    EtMetadata metadata;
    parseMessage(stream.next().value_or(""), metadata);
    AdaptedEt result;
    if (options.copyOf) {
        attribute(metadata, "rank").set_int64_val(options.rank);
        attribute(metadata, "copy_of_rank").set_int64_val(*options.copyOf);
        ++result.adaptations[fmt::format("absent ranks are copies of rank {}", *options.copyOf)];
    }
    if (options.worldSize > 0) {
        attribute(metadata, "world_size").set_int64_val(options.worldSize);
        attribute(metadata, "process_groups").set_string_val(jsonText(Json(resizedGroups(options))));
    }
    std::string bytes;
    appendMessage(bytes, metadata);

    Adapter adapter(options, result);
    EtNode node;
    while (const auto message = stream.next()) {
        progress.advance(stream.record().size());
        if (parseMessage(*message, node) && adapter.adapt(node))
            appendMessage(bytes, node);
        if (bytes.size() > adapterBufferSize) {
            to.write(bytes);
            bytes.clear();
        }
    }
    if (const auto closing = adapter.closingNode())
        appendMessage(bytes, *closing);
    to.write(bytes);
    result.replayOnly = adapter.replayOnly(progress);
    return result;
}

void copyEt(const Path& from, OutputFile& to, int rank, Progress& progress)
{
    const Source source(from);
    progress.beginStage("Copying", source.storedSize());
    EtStream stream(source);
    EtMetadata metadata;
    parseMessage(stream.next().value_or(""), metadata);
    attribute(metadata, "rank").set_int64_val(rank);
    std::string bytes;
    appendMessage(bytes, metadata);
    to.write(bytes);
    for (std::uint64_t offset = stream.record().size(); offset < source.storedSize(); offset += adapterBufferSize) {
        to.write(source.read(offset, adapterBufferSize));
        progress.advance(adapterBufferSize);
    }
}

} // namespace tracemend
