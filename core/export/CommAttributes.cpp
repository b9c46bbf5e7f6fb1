#include "core/export/CommAttributes.h"

#include "chakra_et.pb.h"

namespace tracemend {

void setCommunication(EtNode& node, const Comm* comm, int rank)
{
    for (const char* name : {"comm_type", "comm_size", "comm_src", "comm_dst", "comm_tag", "pg_name", "comm_incomplete",
                             "comm_uneven", "in_split_size", "out_split_size"})
        removeAttribute(node, name);
    node.set_type(ChakraProtoMsg::COMP_NODE);
    if (!comm)
        return;
    const bool sends = comm->type == CommType::Send;
    if (comm->isComplete())
        node.set_type(!comm->isPointToPoint() ? ChakraProtoMsg::COMM_COLL_NODE
                      : sends                 ? ChakraProtoMsg::COMM_SEND_NODE
                                              : ChakraProtoMsg::COMM_RECV_NODE);
    else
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

} // namespace tracemend
