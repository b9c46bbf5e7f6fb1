#include "core/sample/SyntheticRun.h"

#include "core/base/OutputFile.h"

#include <fmt/format.h>

#include <numeric>

namespace tracemend {
namespace {

constexpr Nanos callTime = 4 * microsecond;
constexpr Nanos launchLatency = 6 * microsecond;

Json tensor(std::int64_t id, std::int64_t bytes)
{
    return Json::array({id, id, 0, bytes / 4, 4, "cuda:0"});
}

Json io(const Json& values, const Json& shapes, const Json& types)
{
    return {{"values", values}, {"shapes", shapes}, {"types", types}};
}

Json hostNode(std::int64_t id, const std::string& name, std::int64_t parent, std::int64_t recordId,
              std::int64_t sequence, int thread)
{
    const Json nothing = io(Json::array(), Json::array(), Json::array());
    const Json some =
        io(Json::array({tensor(id, 4096)}), Json::array({Json::array({32, 32})}), Json::array({"Tensor(float)"}));
    const bool aten = name.starts_with("aten::");
    const auto number = [](const char* key, std::int64_t value) {
        return Json{{"name", key}, {"type", "int64"}, {"value", value}};
    };
    return {{"id", id},
            {"name", name},
            {"ctrl_deps", parent},
            {"inputs", aten ? some : nothing},
            {"outputs", aten ? some : nothing},
            {"attrs", Json::array({number("rf_id", recordId), number("fw_parent", 0), number("seq_id", sequence),
                                   number("scope", contains(name, "::") || name == "record_param_comms" ? 0 : 7),
                                   number("tid", thread), number("fw_tid", 0),
                                   Json{{"name", "op_schema"},
                                        {"type", "string"},
                                        {"value", aten ? name + "(Tensor self) -> Tensor" : ""}}})}};
}

} // namespace

SyntheticRun::SyntheticRun(Options options) : m_options(std::move(options))
{
    m_options.pid += m_options.rank;
    onThread(1);
}

Json SyntheticRun::event(const char* category, const std::string& name, Nanos start, Nanos duration, int stream) const
{
    return {{"ph", "X"},
            {"cat", category},
            {"name", name},
            {"pid", stream ? 0 : m_options.pid},
            {"tid", stream ? stream : m_options.pid + (m_thread - 1) * 100},
            {"ts", inMicros(start)},
            {"dur", inMicros(duration)},
            {"args", Json::object()}};
}

SyntheticRun& SyntheticRun::onThread(int thread)
{
    m_thread = thread;
    if (m_threadRoots.try_emplace(thread, m_nextId).second) {
        m_nodeOrder.push_back(m_nodes.size());
        m_nodes.push_back(hostNode(m_nextId++, "[pytorch|profiler|execution_trace|thread]", 1, 0, -1, thread));
    }
    return *this;
}

SyntheticRun& SyntheticRun::begin(const std::string& name)
{
    std::vector<Open>& open = m_open[m_thread];
    const std::int64_t parent =
        open.empty() ? m_threadRoots[m_thread] : m_nodes[open.back().node]["id"].get<std::int64_t>();
    const std::int64_t sequence = name.starts_with("aten::") && m_thread == 1 ? m_sequence++ : -1;
    open.push_back({m_nodes.size(), m_events.size(), m_now});
    m_nodes.push_back(hostNode(m_nextId++, name, parent, m_nextRecordId, sequence, m_thread));
    const bool annotation = !contains(name, "::") && name != "record_param_comms";
    Json& arguments = m_events.emplace_back(event(annotation ? "user_annotation" : "cpu_op", name, m_now, 0))["args"];
    arguments = {{"External id", 50'000 + m_nextRecordId}, {"Ev Idx", m_nextRecordId - 1}};
    if (m_options.recordIds)
        arguments["Record function id"] = m_nextRecordId;
    if (sequence >= 0)
        arguments["Sequence number"] = sequence;
    ++m_nextRecordId;
    return work(microsecond);
}

SyntheticRun& SyntheticRun::end()
{
    const Open open = m_open[m_thread].back();
    m_open[m_thread].pop_back();
    m_events[open.event]["dur"] = inMicros(m_now - open.start);
    m_nodeOrder.push_back(open.node);
    m_lastEnd = std::max(m_lastEnd, m_now);
    return work(microsecond);
}

SyntheticRun& SyntheticRun::work(Nanos duration)
{
    m_now += duration;
    return *this;
}

SyntheticRun& SyntheticRun::op(const std::string& name, const std::string& kernel, Nanos duration, int stream)
{
    return begin(name).work(14 * microsecond).launch(kernel, duration, stream).work(3 * microsecond).end();
}

std::int64_t SyntheticRun::call(const char* name, Nanos duration)
{
    const std::vector<Open>& open = m_open[m_thread];
    const Json external = open.empty() ? Json(0) : m_events[open.back().event]["args"]["External id"];
    m_events.emplace_back(event("cuda_runtime", name, m_now, duration))["args"] = {{"External id", external},
                                                                                   {"correlation", m_nextCorrelation}};
    m_now += duration;
    return m_nextCorrelation++;
}

SyntheticRun& SyntheticRun::launch(const std::string& kernel, Nanos duration, int stream)
{
    const Nanos start = std::max(m_now + launchLatency, m_streamFree[stream] + microsecond);
    const std::int64_t correlation = call("cudaLaunchKernel", callTime);
    const Json made = m_events.back();
    m_events.push_back({{"ph", "s"},
                        {"id", correlation},
                        {"pid", made["pid"]},
                        {"tid", made["tid"]},
                        {"ts", made["ts"]},
                        {"cat", "ac2g"},
                        {"name", "ac2g"}});
    m_events.emplace_back(event("kernel", kernel, start, duration, stream))["args"] = {
        {"External id", made["args"]["External id"]}, {"device", 0}, {"stream", stream}, {"correlation", correlation}};
    m_lastEnd = std::max(m_lastEnd, m_streamFree[stream] = start + duration);
    return *this;
}

SyntheticRun& SyntheticRun::launchGraph(const std::vector<Kernel>& trunk, const Kernel& branch)
{
    constexpr int branchStream = 21;
    Nanos& free = m_streamFree[computeStream];
    free = std::max(free, m_now + launchLatency);
    const std::int64_t correlation = call("cudaGraphLaunch", callTime);
    const auto add = [&](const Kernel& kernel, int stream) {
        m_events.emplace_back(event("kernel", kernel.name, free + microsecond, kernel.duration, stream))["args"] = {
            {"device", 0}, {"stream", stream}, {"correlation", correlation}};
        return free + microsecond + kernel.duration;
    };
    Nanos branchEnd = 0;
    for (const Kernel& kernel : trunk) {
        free = add(kernel, computeStream);
        if (&kernel == &trunk.front())
            branchEnd = add(branch, branchStream);
    }
    free = std::max(free, branchEnd);
    m_streamFree[branchStream] = branchEnd;
    m_lastEnd = std::max(m_lastEnd, free);
    return *this;
}

SyntheticRun& SyntheticRun::copy(const std::string& name, Nanos duration, bool blocking, int stream)
{
    const Nanos start = std::max(m_now + launchLatency, m_streamFree[stream] + microsecond);
    m_streamFree[stream] = start + duration;
    m_lastEnd = std::max(m_lastEnd, start + duration);
    const std::int64_t correlation =
        blocking ? call("cudaMemcpy", start + duration - m_now + callTime) : call("cudaMemcpyAsync", callTime);
    m_events.emplace_back(event("gpu_memcpy", name, start, duration, stream))["args"] = {
        {"device", 0}, {"stream", stream}, {"correlation", correlation}};
    return *this;
}

SyntheticRun& SyntheticRun::earlierKernel(const std::string& kernel, Nanos duration)
{
    Nanos& free = m_streamFree[computeStream];
    const Nanos start = std::max(free + microsecond, m_now);
    m_events.emplace_back(event("kernel", kernel, start, duration, computeStream))["args"] = {
        {"External id", 0}, {"device", 0}, {"stream", computeStream}, {"correlation", m_events.size() + 1}};
    free = start + duration;
    return *this;
}

void SyntheticRun::addSync(const char* kind, int stream, Json arguments)
{
    if (!m_options.syncEvents)
        return;
    arguments.update({{"cuda_sync_kind", kind}, {"stream", stream}, {"correlation", m_nextCorrelation - 1}});
    m_events.emplace_back(event("cuda_sync", kind, m_now - microsecond, microsecond, stream))["args"] =
        std::move(arguments);
}

SyntheticRun& SyntheticRun::streamWait(int stream, int awaitedStream)
{
    const std::int64_t record = call("cudaEventRecord", microsecond);
    call("cudaStreamWaitEvent", microsecond);
    addSync("Stream Wait Event", stream,
            {{"wait_on_stream", awaitedStream}, {"wait_on_cuda_event_record_corr_id", record}});
    m_streamFree[stream] = std::max(m_streamFree[stream], m_streamFree[awaitedStream]);
    return *this;
}

SyntheticRun& SyntheticRun::syncStream(int stream)
{
    call("cudaStreamSynchronize", std::max<Nanos>(m_streamFree[stream] - m_now, 0) + callTime);
    addSync("Stream Sync", stream, Json::object());
    return *this;
}

SyntheticRun& SyntheticRun::syncDevice()
{
    Nanos free = m_now;
    for (const auto& stream : m_streamFree)
        free = std::max(free, stream.second);
    call("cudaDeviceSynchronize", free - m_now + callTime);
    return *this;
}

std::vector<int> SyntheticRun::membersOf(const std::string& group) const
{
    std::vector<int> everyone(static_cast<std::size_t>(std::max(m_options.worldSize, 1)));
    std::iota(everyone.begin(), everyone.end(), 0);
    return m_options.groups.contains(group) ? m_options.groups.at(group) : everyone;
}

void SyntheticRun::addRecord(const Transfer& transfer)
{
    const std::vector<int> members = membersOf(transfer.group);
    const Json common = {++m_collectives, Json::array({transfer.group, ""}),
                         transfer.peer,   transfer.name,
                         Json::array(),   Json::array(),
                         members[0],      members.size() > 1 ? members[1] - members[0] : 1,
                         members.size()};
    begin("record_param_comms");
    Json& values = m_nodes.back()["inputs"]["values"] = Json::array({tensor(m_nextId, transfer.bytes)});
    values.insert(values.end(), common.begin(), common.end());
    m_events.back()["args"].update({{"Collective name", transfer.name},
                                    {"dtype", "Float"},
                                    {"In msg nelems", transfer.bytes / 4},
                                    {"Group size", members.size()},
                                    {"Process Group Name", transfer.group},
                                    {"Process Group Ranks", jsonText(Json(members))},
                                    {"Rank", transfer.peer}});
}

SyntheticRun& SyntheticRun::communicate(const std::vector<Transfer>& transfers, Nanos duration)
{
    const bool batched = transfers.size() > 1;
    for (const Transfer& transfer : transfers) {
        begin("c10d::" + transfer.name + "_").work(5 * microsecond);
        addRecord(transfer);
        if (batched)
            end().end();
    }
    const CommType type = commTypeOf(transfers[0].name);
    const bool ownKernel = !batched && type != CommType::Send && type != CommType::Recv && type != CommType::AllToAll;
    streamWait(commStream, computeStream).begin(batched ? "nccl:coalesced" : "nccl:" + transfers[0].name);
    launch(ownKernel ? "ncclDevKernel_" + transfers[0].name + "_RING_LL" : "ncclDevKernel_SendRecv", duration,
           commStream)
        .end();
    return batched ? *this : end().end();
}

SyntheticRun& SyntheticRun::allReduceOnHost(std::int64_t bytes, Nanos duration, bool waits)
{
    // The host trace has Gloo's operator under its caller, and the device trace on the worker.
    begin("c10d::allreduce_").work(5 * microsecond).begin("gloo:all_reduce");
    m_nodes.back()["inputs"]["values"] = Json::array({tensor(m_nextId, bytes)});
    end();
    const Nanos start = std::max(m_now, m_workerFree) + launchLatency;
    m_events.back().update({{"tid", m_options.pid + 900}, {"ts", inMicros(start)}, {"dur", inMicros(duration)}});
    m_workerFree = start + duration;
    m_lastEnd = std::max(m_lastEnd, m_workerFree);
    end();
    return waits ? work(m_workerFree + launchLatency - m_now) : *this;
}

SyntheticRun& SyntheticRun::waitForCommunication()
{
    begin("record_param_comms");
    m_nodes.back()["inputs"]["values"] = {
        m_collectives, Json::array({"", ""}), 0, "wait", Json::array(), Json::array(), -1, -1, 1};
    return streamWait(computeStream, commStream).end();
}

Nanos SyntheticRun::endTime() const
{
    return m_lastEnd;
}

Json SyntheticRun::hostTrace() const
{
    Json nodes = Json::array();
    for (const std::size_t node : m_nodeOrder)
        nodes.push_back(m_nodes[node]);
    nodes.push_back(hostNode(1, "[pytorch|profiler|execution_trace|process]", 1, 0, -1, 0));
    return {{"schema", "1.1.1-chakra.0.0.4"},      {"pid", m_options.pid},      {"time", "synthetic"},
            {"start_ts", startTime / millisecond}, {"nodes", std::move(nodes)}, {"finish_ts", m_now / millisecond}};
}

Json SyntheticRun::deviceTrace() const
{
    Json trace = {{"schemaVersion", 1}};
    if (m_options.worldSize > 0) {
        Groups groups = m_options.groups;
        groups[std::string(worldGroup)] = membersOf("");
        Json& info = trace["distributedInfo"] = {
            {"backend", "nccl"}, {"rank", m_options.rank}, {"world_size", m_options.worldSize}};
        for (const auto& [name, members] : groups)
            info["pg_config"].push_back({{"pg_name", name}, {"pg_size", members.size()}, {"ranks", members}});
    }
    trace["traceEvents"] = m_events;
    trace["traceName"] = "synthetic";
    return trace;
}

Json SyntheticRun::linkedTrace() const
{
    Json trace = hostTrace();
    std::map<std::int64_t, Json*> byExternalId;
    for (Json& node : trace["nodes"])
        byExternalId[50'000 + node["attrs"][0]["value"].get<std::int64_t>()] = &node;
    std::vector<Json> kernels;
    for (const Json& timed : m_events) {
        const auto node = byExternalId.find(integerOf(member(member(timed, "args"), "External id")).value_or(0));
        if (node == byExternalId.end() || timed["cat"] == "cuda_runtime")
            continue;
        const Json times = {{"ts", timed["ts"]},
                            {"inclusive_dur", timed["dur"]},
                            {"exclusive_dur", timed["dur"]},
                            {"inter_thread_dep", nullptr}};
        if (timed["cat"] != "kernel") {
            node->second->update(times);
            continue;
        }
        Json& kernel = kernels.emplace_back(*node->second);
        kernel.update(times);
        kernel.update({{"id", m_nextId + std::ssize(kernels)},
                       {"name", timed["name"]},
                       {"ctrl_deps", (*node->second)["id"]},
                       {"cat", "kernel"},
                       {"ph", "X"},
                       {"stream", timed["tid"]}});
    }
    for (Json& kernel : kernels)
        trace["nodes"].push_back(std::move(kernel));
    return trace;
}

void SyntheticRun::write(const Path& folder) const
{
    writeFile(folder / fmt::format("host.{}.json", m_options.rank), jsonText(hostTrace()));
    writeFile(folder / fmt::format("device.{}.json", m_options.rank), jsonText(deviceTrace()));
}

} // namespace tracemend
