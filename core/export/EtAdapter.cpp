#include "core/export/EtAdapter.h"

#include "core/export/CommAttributes.h"
#include "core/export/HostDropper.h"
#include "core/io/EtStream.h"

#include "chakra_et.pb.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

std::optional<std::int64_t> numberOf(const EtNode& node, std::string_view name)
{
    const EtAttribute* found = findAttribute(node, name);
    return found ? integerOf(*found) : std::nullopt;
}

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

class Adapter {
public:
    Adapter(const AdaptOptions& options, Adaptations& adaptations) : m_options(options), m_adaptations(adaptations) {}

    /// False if the node is left out.
    bool adapt(EtNode& node)
    {
        m_nextId = node.id() + 1;
        const bool onHost = numberOf(node, "is_cpu_op").value_or(0) != 0;
        if (m_options.dropHost && ((onHost && !communicates(node)) || node.type() == ChakraProtoMsg::METADATA_NODE)) {
            m_dropper.drop(node);
            ++m_adaptations["host nodes are left out, with the order through them kept"];
            return false;
        }
        if (m_options.dropHost)
            m_dropper.keep(node, onHost ? std::nullopt : streamOf(node));
        if (m_options.forAstraSim)
            adaptForAstraSim(node, onHost);
        if (m_options.copyOf)
            markOrigin(node, "adapted");
        m_any = true;
        return true;
    }

    /// The simulator aborts on a rank with no node, and on one whose last event is a send or a receive.
    std::optional<EtNode> closingNode()
    {
        if (!m_options.forAstraSim || (m_any && m_unawaited.empty()))
            return std::nullopt;
        EtNode node;
        node.set_id(m_nextId);
        node.set_name("[end]");
        node.set_type(ChakraProtoMsg::COMP_NODE);
        node.mutable_data_deps()->Assign(m_unawaited.begin(), m_unawaited.end());
        attribute(node, "is_cpu_op").set_bool_val(!m_options.dropHost);
        change(node, "a closing node follows the last sends and receives, or stands for a rank with no work");
        return node;
    }

private:
    void change(EtNode& node, const std::string& what)
    {
        ++m_adaptations[what];
        markOrigin(node, "adapted");
        std::string& listed = *attribute(node, "adaptation").mutable_string_val();
        (listed += listed.empty() ? "" : "; ") += what;
    }

    void adaptForAstraSim(EtNode& node, bool onHost)
    {
        for (const std::uint64_t id : node.data_deps())
            m_unawaited.erase(id);
        if (!communicates(node)) {
            if (node.type() != ChakraProtoMsg::COMP_NODE) {
                node.set_type(ChakraProtoMsg::COMP_NODE);
                change(node, "metadata and memory nodes, which abort the simulator, are compute");
            }
            return;
        }
        const SimulatedComm& simulated = m_options.forAstraSim->at(m_comms++);
        setCommunication(node, simulated.comm ? &*simulated.comm : nullptr, m_options.rank);
        if (!simulated.incomplete.empty())
            attribute(node, "comm_incomplete").set_string_val(simulated.incomplete);
        for (const std::string& what : simulated.changes)
            change(node, what);
        if (onHost && (simulated.comm || m_options.dropHost)) {
            attribute(node, "is_cpu_op").set_bool_val(false);
            change(node, "communication on the host is on the device");
        }
        if (node.type() == ChakraProtoMsg::COMM_COLL_NODE) {
            // The simulator runs one collective at a time, so all ranks must come to them in the same order.
            if (m_lastCollective && std::ranges::count(node.data_deps(), *m_lastCollective) == 0)
                node.add_data_deps(*m_lastCollective);
            m_lastCollective = node.id();
        } else if (simulated.comm) {
            m_unawaited.insert(node.id());
        }
    }

    const AdaptOptions& m_options;
    Adaptations& m_adaptations;
    HostDropper m_dropper;
    std::size_t m_comms = 0;
    std::optional<std::uint64_t> m_lastCollective;
    std::set<std::uint64_t> m_unawaited;
    std::uint64_t m_nextId = 0;
    bool m_any = false;
};

} // namespace

void adaptEt(const Path& from, OutputFile& to, const AdaptOptions& options, Adaptations& adaptations,
             Progress& progress)
{
    const Source source(from);
    progress.beginStage("Adapting", source.storedSize());
    EtStream stream(source);
    EtMetadata metadata;
    parseMessage(stream.next().value_or(""), metadata);
    if (options.copyOf) {
        attribute(metadata, "rank").set_int64_val(options.rank);
        attribute(metadata, "copy_of_rank").set_int64_val(*options.copyOf);
        ++adaptations[fmt::format("absent ranks are copies of rank {}", *options.copyOf)];
    }
    std::string bytes;
    appendMessage(bytes, metadata);

    Adapter adapter(options, adaptations);
    EtNode node;
    while (const auto message = stream.next()) {
        progress.advance(stream.place().size());
        if (parseMessage(*message, node) && adapter.adapt(node))
            appendMessage(bytes, node);
        constexpr std::size_t bufferSize = std::size_t{256} << 10;
        if (bytes.size() > bufferSize) {
            to.write(bytes);
            bytes.clear();
        }
    }
    if (const auto closing = adapter.closingNode())
        appendMessage(bytes, *closing);
    to.write(bytes);
}

} // namespace tracemend
