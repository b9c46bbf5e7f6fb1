#include "tests/golden/ScenarioTraces.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <numeric>

namespace tracemend::test {
namespace {

using Json = nlohmann::ordered_json;
using Line = ScenarioLine;

/// A scenario's time 0, in the microseconds of the trace. A timestamp of 0 would be invalid.
constexpr int timeZero = 1'000'000;
constexpr int processId = 1;
/// Calls count from here, so that a smaller correlation is that of a launch before the recording.
constexpr int firstCorrelation = 100;

void writeJson(const std::filesystem::path& file, const Json& content)
{
    std::ofstream(file) << content.dump(1) << '\n';
}

/// Tensors of one size are one tensor.
Json tensorOf(int bytes)
{
    return Json::array({bytes, bytes, 0, bytes / 4, 4, "cpu"});
}

Json hostNode(int id, const std::string& name, int parent, int thread, int recordId = 0, int sequence = -1)
{
    const Json nothing = {{"values", Json::array()}, {"shapes", Json::array()}, {"types", Json::array()}};
    Json node = {{"id", id}, {"name", name}, {"ctrl_deps", parent}, {"inputs", nothing}, {"outputs", nothing}};
    for (const auto& [key, value] : {std::pair("rf_id", recordId), {"seq_id", sequence}, {"tid", thread}})
        node["attrs"].push_back({{"name", key}, {"type", "int64"}, {"value", value}});
    return node;
}

/// The two traces of one rank.
class RankTraces {
public:
    explicit RankTraces(const Line& rank)
        : m_rank(std::stoi(rank.name)), m_worldSize(rank.integer("world", 0)), m_hasIds(rank.text("ids") != "no"),
          m_pid(100 * (m_rank + 1))
    {
    }

    void add(const Line& line)
    {
        if (line.kind == "thread")
            m_thread = std::stoi(line.name);
        else
            add(line, {nullptr, m_thread});
    }

    void write(const std::filesystem::path& folder) const
    {
        const std::string suffix = "." + std::to_string(m_rank) + ".json";
        writeJson(folder / ("host" + suffix), hostTrace());
        writeJson(folder / ("device" + suffix), deviceTrace());
    }

private:
    /// What a line is indented under.
    struct Context {
        const Line* op = nullptr;
        int thread = 1;
        int correlation = 0; ///< Of the call, or 0 outside one.
    };

    struct Operator {
        const Line* line = nullptr;
        const Line* parent = nullptr;
        int thread = 1; ///< In the host trace.
    };

    static int externalIdOf(const Line* op) { return op ? 50'000 + op->number : 0; }
    static std::string nameOf(const Line& op) { return op.kind == "comm" ? "record_param_comms" : op.name; }
    static int sequenceOf(const Line& op) { return op.kind == "op" ? op.integer("seq", -1) : -1; }
    int tidOf(int thread) const { return m_pid + thread - 1; }

    static Json event(const char* category, const std::string& name, int pid, int tid, int start, int end, Json args)
    {
        return {{"ph", "X"},  {"cat", category},        {"name", name},       {"pid", pid},
                {"tid", tid}, {"ts", timeZero + start}, {"dur", end - start}, {"args", std::move(args)}};
    }

    void add(const Line& line, Context context)
    {
        if (line.kind == "op" || line.kind == "comm") {
            m_operators.push_back({&line, context.op, context.thread});
            context = {&line, context.thread};
        } else if (line.kind == "call") {
            context.correlation = addCall(line.name, line.start, line.end, context);
        } else if (line.kind == "sync") {
            addSync(line, context);
        } else if (line.kind == "kernel" || line.kind == "copy" || line.kind == "memset") {
            addDeviceOps(line, context);
        } else {
            line.fail(line.kind + " cannot be indented");
        }
        for (const Line& child : line.children)
            add(child, context);
    }

    int newCorrelation() const { return firstCorrelation + static_cast<int>(m_events.size()); }

    /// Returns the correlation of the call.
    int addCall(const std::string& name, int start, int end, const Context& context)
    {
        const int correlation = newCorrelation();
        const Json args = {{"External id", externalIdOf(context.op)}, {"correlation", correlation}};
        m_events.push_back(event("cuda_runtime", name, m_pid, tidOf(context.thread), start, end, args));
        m_correlationAt[start] = correlation;
        return correlation;
    }

    void addSync(const Line& line, const Context& context)
    {
        if (context.correlation == 0)
            line.fail("sync belongs under a call");
        const int stream = line.integer("stream", -1);
        Json args = {{"stream", stream}, {"correlation", context.correlation}};
        if (line.has("on"))
            args["wait_on_stream"] = line.integer("on", -1);
        if (line.has("record")) {
            const auto record = m_correlationAt.find(line.integer("record", 0));
            if (record == m_correlationAt.end())
                line.fail("no call above starts at " + line.text("record"));
            args["wait_on_cuda_event_record_corr_id"] = record->second;
        }
        const int time = m_events.back()["ts"].get<int>() - timeZero;
        m_events.push_back(event("cuda_sync", "Sync", 0, stream, time, time, args));
    }

    /// Leaves the evidence of a launch in the last microsecond of an operator, and returns its correlation.
    int addLaunch(const Line& line, const Context& context)
    {
        const std::string link = line.text("link", "correlation");
        const int end = context.op->end;
        if (link == "correlation")
            return addCall("cudaLaunchKernel", end - 1, end, context);
        const int correlation = newCorrelation();
        if (link == "flow")
            m_events.push_back({{"ph", "s"},
                                {"cat", "ac2g"},
                                {"name", "ac2g"},
                                {"id", correlation},
                                {"pid", m_pid},
                                {"tid", tidOf(context.thread)},
                                {"ts", timeZero + end - 1}});
        else if (link != "external-id" && link != "none")
            line.fail("link is correlation, flow, external-id or none");
        return correlation;
    }

    void addDeviceOps(const Line& line, const Context& context)
    {
        int correlation = context.correlation;
        if (correlation == 0)
            correlation = context.op ? addLaunch(line, context) : line.number;
        const char* category = line.kind == "kernel" ? "kernel" : line.kind == "copy" ? "gpu_memcpy" : "gpu_memset";
        const int stream = line.integer("stream", 7);
        const int externalId = line.text("link") == "none" ? 0 : externalIdOf(context.op);
        const Json args = {
            {"External id", externalId}, {"device", 0}, {"stream", stream}, {"correlation", correlation}};
        for (int nth = 0; nth < line.integer("repeat", 1); ++nth) {
            const int shift = nth * (line.end - line.start);
            m_events.push_back(event(category, line.name, 0, stream, line.start + shift, line.end + shift, args));
        }
    }

    /// PyTorch numbers operators in the order in which they start. The place of each gives its ids.
    std::vector<Operator> operatorsByStart() const
    {
        std::vector<Operator> operators = m_operators;
        std::ranges::stable_sort(operators, {}, [](const Operator& op) { return op.line->start; });
        return operators;
    }

    Json inputsOf(const Line& op) const
    {
        Json values = Json::array();
        if (op.has("bytes"))
            values.push_back(tensorOf(op.integer("bytes", 0)));
        Json rest = Json::array();
        if (op.kind == "comm") {
            // The sequence number, the group, the peer, the name, two lists of splits, and the group's ranks.
            const Json group = Json::array({op.text("group", "0"), ""});
            const Json noSplits = Json::array();
            rest = {op.integer("seq", 0), group, op.integer("peer", 0), op.name, noSplits, noSplits, 0, 1, m_worldSize};
        } else if (op.has("peer")) {
            // The group, the peer and the tag.
            rest = {"<Object>", op.integer("peer", 0), 0};
        }
        values.insert(values.end(), rest.begin(), rest.end());
        return values;
    }

    Json hostTrace() const
    {
        Json nodes = Json::array({hostNode(processId, "[pytorch|profiler|execution_trace|process]", processId, 0)});
        std::map<int, int> idOfThread;
        std::map<const Line*, int> idOfOperator;
        int id = processId;
        int recordId = 0;
        for (const Operator& op : operatorsByStart()) {
            ++recordId;
            if (!idOfThread.contains(op.thread)) {
                idOfThread[op.thread] = ++id;
                nodes.push_back(hostNode(id, "[pytorch|profiler|execution_trace|thread]", processId, op.thread));
            }
            idOfOperator[op.line] = ++id;
            if (op.line->text("only") == "device")
                continue;
            const int parent = op.parent ? idOfOperator.at(op.parent) : idOfThread.at(op.thread);
            Json node = hostNode(id, nameOf(*op.line), parent, op.thread, recordId, sequenceOf(*op.line));
            node["inputs"]["values"] = inputsOf(*op.line);
            nodes.push_back(node);
        }
        return {{"schema", "1.1.1-chakra.0.0.4"}, {"pid", m_pid}, {"time", "synthetic"}, {"nodes", nodes}};
    }

    Json deviceTrace() const
    {
        Json trace = {{"schemaVersion", 1}};
        if (m_worldSize > 0) {
            std::vector<int> ranks(static_cast<std::size_t>(m_worldSize));
            std::iota(ranks.begin(), ranks.end(), 0);
            const Json group = {{"pg_name", "0"}, {"pg_size", m_worldSize}, {"ranks", ranks}};
            trace["distributedInfo"] = {
                {"rank", m_rank}, {"world_size", m_worldSize}, {"pg_config", Json::array({group})}};
        }
        Json events = Json::array();
        int recordId = 0;
        for (const Operator& op : operatorsByStart()) {
            ++recordId;
            const Line& line = *op.line;
            if (line.text("only") == "host")
                continue;
            Json args = {{"External id", externalIdOf(&line)}};
            if (m_hasIds)
                args["Record function id"] = recordId;
            if (sequenceOf(line) >= 0)
                args["Sequence number"] = sequenceOf(line);
            const bool isAnnotation = line.kind == "op" && line.name.find("::") == std::string::npos;
            const char* category = isAnnotation ? "user_annotation" : "cpu_op";
            const int tid = tidOf(line.integer("thread", op.thread));
            events.push_back(event(category, nameOf(line), m_pid, tid, line.start, line.end, args));
        }
        events.insert(events.end(), m_events.begin(), m_events.end());
        trace["traceEvents"] = events;
        trace["traceName"] = "synthetic";
        return trace;
    }

    int m_rank;
    int m_worldSize;
    bool m_hasIds;
    int m_pid;
    int m_thread = 1;
    std::vector<Operator> m_operators;
    Json m_events = Json::array();      ///< All but those of operators.
    std::map<int, int> m_correlationAt; ///< By the start of the call.
};

void writeTrim(const Line& line, const std::filesystem::path& folder)
{
    const int iteration = std::stoi(line.name);
    const Json trim = {{"kind", "trim"}, {"label", "Trim"}, {"iterations", {iteration, iteration}}};
    writeJson(
        folder / "repairs.json",
        {{"format", "tracemend-repairs"}, {"version", 1}, {"inputs", Json::array()}, {"repairs", Json::array({trim})}});
}

} // namespace

void writeTraces(const std::vector<ScenarioLine>& scenario, const std::filesystem::path& folder)
{
    std::vector<RankTraces> ranks;
    for (const Line& line : scenario) {
        if (line.kind == "trim") {
            writeTrim(line, folder);
        } else if (line.kind == "rank") {
            ranks.emplace_back(line);
        } else {
            if (ranks.empty())
                ranks.emplace_back(Line{.name = "0"});
            ranks.back().add(line);
        }
    }
    for (const RankTraces& rank : ranks)
        rank.write(folder);
}

} // namespace tracemend::test
