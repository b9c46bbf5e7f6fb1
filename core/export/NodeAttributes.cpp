#include "core/export/NodeAttributes.h"

#include "core/base/Json.h"

#include "chakra_et.pb.h"

namespace tracemend {

namespace {

/// The groups that the collectives of a resized job use. Each has all the ranks, which an empty list says in no space.
Groups resizedGroups(const ExportGraph& graph)
{
    Groups groups;
    for (const SimulatedComm& simulated : graph.comms) {
        if (simulated.comm)
            groups.try_emplace(simulated.comm->group);
    }
    return groups;
}

/// The groups as the inputs of `process_group:init` list them.
std::string groupListText(const Groups& groups, int ranks)
{
    Json list = Json::array();
    for (const auto& [name, members] : groups)
        list.push_back({{"pg_name", name}, {"ranks", members}, {"group_size", ranks}});
    return "['" + jsonText(list) + "']";
}

void applyChange(const ExportGraph& graph, const NodeChange& change, EtNode& message)
{
    if (change.comm != none) {
        const SimulatedComm& simulated = graph.comms[change.comm];
        setCommunication(message, simulated.comm ? &*simulated.comm : nullptr, graph.rank);
        if (!simulated.incomplete.empty())
            attribute(message, "comm_incomplete").set_string_val(simulated.incomplete);
        if (simulated.isEstimate)
            attribute(message, "origin").set_string_val("estimated");
    }
    if (!change.reasons.empty()) {
        markOrigin(message, "adapted");
        std::string& listed = *attribute(message, "adaptation").mutable_string_val();
        listed += listed.empty() ? change.reasons : "; " + change.reasons;
    }
    if (change.countedCost) {
        attribute(message, "counted_num_ops").set_int64_val(change.countedCost->operations);
        attribute(message, "counted_tensor_size").set_int64_val(change.countedCost->bytes);
    }
    if (change.cost && !change.countedCost)
        attribute(message, "cost_from_time").set_bool_val(true);
    if (change.cost) {
        attribute(message, "num_ops").set_int64_val(change.cost->operations);
        attribute(message, "tensor_size").set_uint64_val(static_cast<std::uint64_t>(change.cost->bytes));
    }
}

} // namespace

void setCommunication(EtNode& node, const Comm* comm, int rank)
{
    for (const char* name : {"comm_type", "comm_size", "comm_src", "comm_dst", "comm_tag", "pg_name", "comm_incomplete",
                             "comm_uneven", "in_split_size", "out_split_size"})
        removeAttribute(node, name);
    node.set_type(static_cast<ChakraProtoMsg::NodeType>(nodeTypeOf(comm)));
    if (!comm)
        return;
    const bool sends = comm->type == CommType::Send;
    if (!comm->isComplete())
        attribute(node, "comm_incomplete").set_string_val(describe(comm->type));
    if (comm->type <= CommType::Barrier)
        attribute(node, "comm_type").set_int64_val(static_cast<std::int64_t>(comm->type));
    if (comm->bytes >= 0)
        attribute(node, "comm_size").set_int64_val(comm->bytes);
    if (comm->isPointToPoint() && comm->peer >= 0) {
        attribute(node, "comm_src").set_int32_val(sends ? rank : comm->peer);
        attribute(node, "comm_dst").set_int32_val(sends ? comm->peer : rank);
    }
    if (comm->isPointToPoint())
        attribute(node, "comm_tag").set_int32_val(comm->tag);
    if (!comm->group.empty())
        attribute(node, "pg_name").set_string_val(comm->group);
    if (comm->uneven)
        attribute(node, "comm_uneven").set_bool_val(true);
    if (!comm->inputSplits.empty())
        attribute(node, "in_split_size").set_string_val(comm->inputSplits);
    if (!comm->outputSplits.empty())
        attribute(node, "out_split_size").set_string_val(comm->outputSplits);
    if (comm->typeFromName)
        attribute(node, "comm_type_from_name").set_bool_val(true);
}

void markOrigin(EtNode& node, const std::string& origin)
{
    if (!findAttribute(node, "origin"))
        attribute(node, "origin").set_string_val(origin);
}

void applyChanges(const ExportGraph& graph, const ExportNode& node, EtNode& message)
{
    if (graph.forAstraSim)
        attribute(message, "is_cpu_op").set_bool_val(node.onHost);
    if (graph.resizedTo > 0 && graph.listsGroups(node))
        message.mutable_inputs()->set_values(groupListText(resizedGroups(graph), graph.resizedTo));
    if (const auto start = numberOf(message, "start_ns"); node.repetition > 0 && start) {
        const Nanos shifted = addTime(*start, scaled(graph.period, node.repetition));
        attribute(message, "start_ns").set_int64_val(shifted);
        message.set_start_time_micros(static_cast<std::uint64_t>(shifted / microsecond));
    }
    if (node.retimed) {
        message.set_duration_micros(static_cast<std::uint64_t>(node.micros()));
        attribute(message, "duration_ns").set_int64_val(node.duration);
    }
    if (node.change != none) {
        applyChange(graph, graph.changes[node.change], message);
        message.set_type(static_cast<ChakraProtoMsg::NodeType>(node.type));
    }
    if (graph.isCopy())
        markOrigin(message, "adapted");
}

void applyChanges(const ExportGraph& graph, EtMetadata& metadata)
{
    if (graph.isCopy()) {
        attribute(metadata, "rank").set_int64_val(graph.rank);
        attribute(metadata, "copy_of_rank").set_int64_val(graph.model->trace->rank);
    }
    const auto listed = std::ranges::find(metadata.attr(), "iterations", &EtAttribute::name);
    if (graph.period > 0 && listed != metadata.attr().end()) // the repetitions would all lie in the last one
        metadata.mutable_attr()->erase(listed);
    if (graph.resizedTo > 0) {
        attribute(metadata, "world_size").set_int64_val(graph.resizedTo);
        attribute(metadata, "process_groups").set_string_val(jsonText(Json(resizedGroups(graph))));
    }
}

void setIdAndInputs(const ExportGraph& graph, Index position, EtNode& message)
{
    message.set_id(graph.idOf(position));
    message.clear_ctrl_deps();
    message.clear_data_deps();
    for (const ExportInput input : graph.inputsOf(position)) {
        if (input.control)
            message.add_ctrl_deps(graph.idOf(input.from));
        if (input.data)
            message.add_data_deps(graph.idOf(input.from));
    }
}

EtNode closingMessage(const ExportGraph& graph, Index position)
{
    EtNode message;
    message.set_name("[end]");
    setIdAndInputs(graph, position, message);
    applyChanges(graph, graph.nodes[position], message);
    return message;
}

} // namespace tracemend
