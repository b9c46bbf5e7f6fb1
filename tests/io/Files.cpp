#include "tests/io/Files.h"

#include "app/cli/Commands.h"
#include "core/import/read/LoadTrace.h"

#include <isa-l/igzip_lib.h>

#include <fstream>
#include <sstream>

namespace tracemend::test {

void addStep(SyntheticRun& run, int step)
{
    run.begin("ProfilerStep#" + std::to_string(step));
    run.begin("aten::linear").op("aten::t").op("aten::addmm", "sgemm_tn", 70 * microsecond).end();
    run.onThread(2).work(20 * microsecond).begin("autograd::engine::evaluate_function: AddmmBackward0");
    run.op("aten::mm", "sgemm_nn", 60 * microsecond).communicate({{"allreduce", 4096}}, 90 * microsecond).end();
    run.waitForCommunication().onThread(1).work(20 * microsecond);
    run.op("aten::add_", "elementwise", 15 * microsecond).begin("aten::item").syncStream().end().end();
}

SyntheticRun trainingRun(int steps, SyntheticRun::Options options)
{
    SyntheticRun run(std::move(options));
    for (int step = 0; step < steps; ++step)
        addStep(run, step);
    return run;
}

Json flattened(Json host)
{
    host["schema"] = "1.0.1";
    for (Json& node : host["nodes"]) {
        Json flat = {{"name", node["name"]}, {"id", node["id"]}, {"parent", node["ctrl_deps"]}};
        for (const Json& attribute : node["attrs"])
            flat[attribute["name"].get<std::string>()] = attribute["value"];
        for (const std::string side : {"input", "output"}) {
            flat[side + "s"] = node[side + "s"]["values"];
            flat[side + "_shapes"] = node[side + "s"]["shapes"];
            flat[side + "_types"] = node[side + "s"]["types"];
        }
        node = std::move(flat);
    }
    return host;
}

TraceText layOut(const Json& trace, int indent)
{
    const char* key = trace.contains("nodes") ? "nodes" : "traceEvents";
    Json frame = trace;
    frame[key] = "RECORDS";
    const std::string around = frame.dump(indent);
    const std::string_view mark = "\"RECORDS\"";
    const std::string newline = indent < 0 ? "" : "\n";
    TraceText text{around.substr(0, around.find(mark)) + '[', {}};
    for (const Json& record : trace[key]) {
        text.bytes += (text.records.empty() ? "" : ",") + newline;
        const std::string written = record.dump(indent);
        text.records.emplace_back(text.bytes.size(), written.size());
        text.bytes += written;
    }
    text.bytes += newline + ']' + around.substr(around.find(mark) + mark.size());
    return text;
}

std::string replaced(std::string text, std::string_view from, std::string_view to)
{
    return text.replace(text.find(from), from.size(), to);
}

std::string replacedAll(std::string text, std::string_view from, std::string_view to)
{
    std::size_t at = text.find(from);
    do {
        text.replace(at, from.size(), to);
        at = text.find(from, at + to.size());
    } while (at != std::string::npos);
    return text;
}

std::string gzipped(std::string_view bytes)
{
    std::vector<std::uint8_t> in(bytes.begin(), bytes.end());
    std::vector<std::uint8_t> out(bytes.size() + 1024);
    std::vector<std::uint8_t> scratch(ISAL_DEF_LVL1_DEFAULT);
    const auto stream = std::make_unique<isal_zstream>();
    isal_deflate_stateless_init(stream.get());
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = 1;
    stream->level = 1;
    stream->level_buf = scratch.data();
    stream->level_buf_size = static_cast<std::uint32_t>(scratch.size());
    stream->next_in = in.data();
    stream->avail_in = static_cast<std::uint32_t>(in.size());
    stream->next_out = out.data();
    stream->avail_out = static_cast<std::uint32_t>(out.size());
    if (isal_deflate_stateless(stream.get()) != COMP_OK)
        throw std::runtime_error("cannot compress");
    return {out.begin(), out.begin() + stream->total_out};
}

std::string contentOf(const Path& path)
{
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

Path Folder::put(const Path& name, std::string_view bytes) const
{
    Path file = path() / name;
    std::filesystem::create_directories(file.parent_path());
    std::filesystem::remove(file); // ext4 flushes a file that is truncated and written again
    std::ofstream(file, std::ios::binary) << bytes;
    return file;
}

void Folder::putPair(const Json& host, const Json& device) const
{
    put("host.json", host.dump());
    put("device.json", device.dump());
}

QStringList Folder::entries() const
{
    QStringList names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path()))
        names << QString::fromStdString(entry.path().lexically_relative(path()).string());
    names.sort();
    return names;
}

AnalysisPtr openTrace(const std::vector<Path>& inputs)
{
    Progress progress;
    RepairsFile repairs;
    return openRank(findInputs(inputs).ranks.front(), repairs, {}, progress);
}

QStringList problemKinds(const Analysis& analysis)
{
    QStringList kinds;
    for (const Problem& problem : analysis.summary->problems)
        kinds << QString::fromStdString(std::string(problem.kindName()));
    return kinds;
}

const Problem& problemOf(const Analysis& analysis, ProblemKind kind)
{
    const auto found = std::ranges::find(analysis.summary->problems, kind, &Problem::kind);
    if (found == analysis.summary->problems.end())
        throw std::runtime_error("no problem of the kind " + std::string(catalogue(kind).name));
    return *found;
}

const Op& opNamed(const Trace& trace, std::string_view name)
{
    std::string names;
    for (OpIndex op{0}; op < trace.ops.size(); ++op) {
        if (trace.names[trace.ops[op].name] == name)
            return trace.ops[op];
        names += ' ' + trace.names[trace.ops[op].name];
    }
    throw std::runtime_error("no op is named " + std::string(name) + "; there are" + names);
}

Outcome runCli(std::vector<std::string> arguments)
{
    std::ostringstream out;
    std::ostringstream err;
    Progress progress;
    cli::Console console{out, err, progress};
    const int status = cli::run(std::move(arguments), console);
    return {status, out.str(), err.str()};
}

} // namespace tracemend::test
