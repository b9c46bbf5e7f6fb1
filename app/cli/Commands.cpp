#include "app/cli/Commands.h"

#include "app/cli/Rules.h"
#include "core/base/Format.h"
#include "core/base/Json.h"
#include "core/base/Numbers.h"
#include "core/diagnose/Dump.h"
#include "core/export/EtText.h"
#include "core/export/LinkedJsonWriter.h"
#include "core/job/Comparison.h"
#include "core/job/MultiRankReport.h"
#include "core/job/OwnFiles.h"
#include "core/job/Report.h"
#include "core/present/LayoutProcess.h"

#include <fmt/format.h>

#include <ostream>

namespace tracemend::cli {
namespace {

Inputs inputsOf(const JobArguments& arguments)
{
    return findInputs(std::vector<Path>(arguments.inputs.begin(), arguments.inputs.end()));
}

/// The Python tools take the rank from the command line, or need none.
Inputs inputsOfOneRank(const JobArguments& arguments)
{
    std::vector<InputFile> files;
    for (const std::string& path : arguments.inputs) {
        InputFile& file = files.emplace_back(identify(path));
        if (file.kind == InputKind::Other)
            throw Failure(fmt::format("{} is not a trace: it is {}", printable(path), file.description));
    }
    const auto stated = std::ranges::find_if(files, [](const InputFile& file) { return file.rank.has_value(); });
    const int rank = arguments.rank >= 0 ? arguments.rank : stated != files.end() ? *stated->rank : 0;
    for (InputFile& file : files)
        file.rank = rank;
    return {groupByRank(files), {}};
}

std::pair<Index, Index> parseIterations(std::string_view text)
{
    const std::size_t dash = text.find('-');
    const auto first = parseInteger(text.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parseInteger(text.substr(dash + 1));
    if (!first || !last || *last < *first || *last >= none)
        throw Failure(fmt::format("--iterations takes N or A-B, counted from 0, and not \"{}\"", printable(text)));
    return {static_cast<Index>(*first), static_cast<Index>(*last)};
}

RepairsFile repairsOf(const JobArguments& arguments)
{
    RepairsFile file = arguments.repairs.empty() ? RepairsFile() : RepairsFile::read(arguments.repairs);
    const auto add = [&file](const Repair& rule) {
        if (std::ranges::count(file.repairs, rule) == 0)
            file.repairs.push_back(rule);
    };
    for (const std::string& rule : arguments.communication)
        add(parseCommunicationRule(rule));
    for (const std::string& rule : arguments.scale)
        add(parseScaleRule(rule));
    if (const auto* saved = lastEnabled<action::SetWorldSize>(file.repairs);
        arguments.worldSize > 0 && (!saved || saved->worldSize != arguments.worldSize))
        file.repairs.push_back(makeWorldSize(arguments.worldSize));
    if (arguments.annotation.empty() && arguments.iterations.empty())
        return file;
    Trim trim;
    if (const auto* saved = lastEnabled<action::SetTrim>(file.repairs))
        trim.annotation = saved->trim.annotation;
    if (!arguments.annotation.empty())
        trim.annotation = validUtf8(arguments.annotation);
    if (!arguments.iterations.empty())
        trim.iterations = parseIterations(arguments.iterations);
    file.repairs.push_back(makeTrim(trim));
    return file;
}

int runAndReport(const Inputs& inputs, const JobArguments& arguments, Console& console)
{
    JobOptions options;
    if (arguments.rank >= 0)
        options.rank = arguments.rank;
    if (!arguments.prefix.empty())
        options.prefix = arguments.prefix;
    if (!arguments.traceFolder.empty())
        options.traceFolder = arguments.traceFolder;
    options.target = arguments.target == "astra-sim" ? Target::AstraSim : Target::Chakra;
    options.dropHost = arguments.host == "drop";
    options.repetitions = arguments.repeat;
    options.gpusPerNode = arguments.gpusPerNode;
    options.autoFix = !arguments.fix.empty();
    options.fillRanks = arguments.fillRanks;
    options.readsPart = !arguments.whole && (options.prefix || options.traceFolder);
    options.prefixIsFile = arguments.prefixIsFile;

    for (const std::string& path : {arguments.saveRepairs, arguments.report}) {
        if (!path.empty())
            options.otherFiles.emplace_back(path);
    }
    refuseClashes(options.otherFiles, inputs.paths());
    std::ranges::for_each(options.otherFiles, refuseToReplaceCapture);
    // The repairs may be saved over the file that they came from.
    std::error_code error;
    if (!arguments.repairs.empty() && !std::filesystem::equivalent(arguments.repairs, arguments.saveRepairs, error))
        options.otherFiles.emplace_back(arguments.repairs);

    // These are opened first, so that an unwritable one costs no work and leaves no ET behind.
    std::vector<Path> kept = inputs.paths();
    std::optional<OutputFile> savedRepairs;
    std::optional<OutputFile> report;
    if (!arguments.saveRepairs.empty())
        savedRepairs.emplace(arguments.saveRepairs, kept);
    kept.emplace_back(arguments.repairs);
    if (!arguments.report.empty())
        report.emplace(arguments.report, kept);

    const JobResult result = runJob(inputs, repairsOf(arguments), options, console.progress);
    console.progress.beginStage("");
    if (savedRepairs) {
        savedRepairs->write(result.repairs.text());
        savedRepairs->sync();
        savedRepairs->commit();
    }
    if (report) {
        report->write(jsonText(reportJson(result), 2) + '\n');
        report->commit();
    }
    console.out << (arguments.json ? jsonText(reportJson(result), 2) + '\n' : reportText(result, arguments.verbose));
    if (!result.diagnostics.anyError())
        return Done;
    if (options.prefix || options.traceFolder)
        console.err << "tracemend-cli: errors remain, so no " << (options.prefix ? "ET" : "trace") << " was written"
                    << (options.autoFix ? "" : "; --fix auto applies the suggested repairs") << '\n';
    return ErrorsRemain;
}

} // namespace

int checkOrExport(const JobArguments& arguments, Console& console)
{
    return runAndReport(inputsOf(arguments), arguments, console);
}

int listCollectives(const JobArguments& arguments, Console& console)
{
    JobOptions options{.autoFix = !arguments.fix.empty()};
    if (arguments.rank >= 0)
        options.rank = arguments.rank;
    const JobResult result = runJob(inputsOf(arguments), repairsOf(arguments), options, console.progress);
    console.progress.beginStage("");
    const JobDiagnostics& diagnostics = result.diagnostics;
    console.out << (arguments.json ? jsonText(collectivesJson(diagnostics), 2) + '\n' : collectivesText(diagnostics));

    std::size_t unmatched = 0;
    for (const World::Rank& rank : diagnostics.world.ranks)
        unmatched += rank.source->comms.size();
    for (const MeasuredCollective& measured : diagnostics.multiRank.collectives)
        unmatched -= measured.waits.size();
    if (unmatched > 0)
        console.err << "tracemend-cli: " << counted(unmatched, "communication op")
                    << " could not be matched across the ranks; check says why\n";
    if (diagnostics.anyError())
        console.err << "tracemend-cli: the inputs have errors, which check lists\n";
    return diagnostics.anyError() ? ErrorsRemain : Done;
}

int diff(const JobArguments& arguments, const JobArguments& other, Console& console)
{
    const auto profileOf = [&console](const JobArguments& side) {
        JobOptions options{.readsPart = !side.whole, .autoFix = !side.fix.empty()};
        if (side.rank >= 0)
            options.rank = side.rank;
        return profileStep(inputsOf(side), repairsOf(side), options, console.progress);
    };
    JobArguments secondSide = arguments;
    secondSide.inputs = other.inputs.empty() ? arguments.inputs : other.inputs;
    secondSide.rank = other.rank < 0 ? arguments.rank : other.rank;
    secondSide.iterations = other.iterations.empty() ? arguments.iterations : other.iterations;
    StepProfile first = profileOf(arguments);
    const Comparison comparison = compare(std::move(first), profileOf(secondSide));
    console.progress.beginStage("");
    constexpr std::size_t mostRows = 20;
    console.out << (arguments.json ? jsonText(comparisonJson(comparison), 2) + '\n'
                                   : comparisonText(comparison, arguments.verbose ? npos : mostRows));
    if (comparison.sides[0].errors.empty() && comparison.sides[1].errors.empty())
        return Done;
    console.err << "tracemend-cli: the inputs have errors, which check lists\n";
    return ErrorsRemain;
}

int dump(const JobArguments& arguments, bool byCorrelation, const std::string& id, Console& console)
{
    const auto wanted = parseInteger(id);
    if (!wanted || *wanted == noId)
        throw Failure(fmt::format("\"{}\" is not an id", printable(id)));
    RepairsFile repairs = repairsOf(arguments);
    Json dumps = Json::array();
    for (const RankInput& input : inputsOf(arguments).ranks) {
        if (arguments.rank >= 0 && input.rank != arguments.rank)
            continue;
        const ModelPtr opened = openRank(input, repairs, {.replay = false}, console.progress)->model;
        const Model& model = *opened;
        const auto& trace = model.trace;
        for (OpIndex op = byCorrelation ? trace->deviceBegin : OpIndex(); op < trace->ops.size(); ++op) {
            if ((byCorrelation ? trace->launch(op).correlation : trace->ops[op].hostId()) == *wanted)
                dumps.push_back(dumpOp(model, op, adviseOn(model, op), edgesAround(model.graph, op)));
        }
    }
    if (dumps.empty())
        throw Failure(
            fmt::format("no {} {}", byCorrelation ? "device op has the correlation" : "operator has the id", *wanted));
    console.progress.beginStage("");
    console.out << jsonText(dumps, 2) << '\n';
    return Done;
}

int link(const JobArguments& arguments, Console& console)
{
    const Inputs inputs = inputsOfOneRank(arguments);
    const RankInput& input = inputs.ranks.front();
    if (!input.host || input.devices.empty())
        throw Failure("link needs a host trace and a device trace");
    std::vector<Path> read = inputs.paths();
    read.emplace_back(arguments.repairs);
    OutputFile file(arguments.prefix, read);
    refuseToReplaceCapture(arguments.prefix);
    JobResult result;
    result.repairs = repairsOf(arguments);
    const AnalysisPtr analysis = openRank(input, result.repairs, {.autoFix = !arguments.fix.empty()}, console.progress);
    result.diagnostics = checkJob({analysis->summary}, result.repairs.repairs, Target::Chakra, true);
    if (!result.diagnostics.anyError()) {
        writeLinkedJson(*analysis->model, file, console.progress);
        file.commit();
        result.written.push_back(file.target());
    }
    console.progress.beginStage("");
    console.out << reportText(result);
    if (result.written.empty())
        console.err
            << "tracemend-cli: errors remain, so nothing was written; --fix auto applies the suggested repairs\n";
    return result.written.empty() ? ErrorsRemain : Done;
}

int convert(JobArguments arguments, Console& console)
{
    const Inputs inputs = inputsOfOneRank(arguments);
    arguments.rank = inputs.ranks.front().rank;
    arguments.prefixIsFile = true;
    return runAndReport(inputs, arguments, console);
}

int jsonize(const Path& input, const Path& output, Console& console)
{
    OutputFile file(output, {&input, 1});
    refuseToReplaceCapture(output);
    writeEtAsJson(input, file, console.progress);
    file.commit();
    return Done;
}

int visualize(const Path& input, const Path& output, Console& console)
{
    const Path extension = output.extension();
    if (extension != ".dot" && extension != ".pdf" && extension != ".graphml")
        throw Failure(fmt::format("{} must end in .dot, .pdf or .graphml", printable(output.string())));
    OutputFile file(output, {&input, 1});
    refuseToReplaceCapture(output);
    if (extension == ".pdf") {
        OutputFile dot(output);
        constexpr std::size_t mostNodes = 5000;
        if (const std::size_t nodes = writeEtAsDot(input, dot, console.progress); nodes > mostNodes)
            throw Failure(
                fmt::format("{} has {} nodes, and Graphviz cannot lay out more than {} in useful time; write .graphml "
                            "or .dot, or save a part of the graph from the window",
                            printable(input.string()), grouped(nodes), grouped(mostNodes)));
        const Source text(dot.temporary());
        std::string graph = text.read(0, text.storedSize());
        // Without these limits, Graphviz spends minutes on the best place for each of a few hundred nodes.
        graph.insert(graph.rfind('}'), "nslimit=1 nslimit1=1");
        console.progress.beginStage("Laying out with Graphviz");
        file.write(runLayout(graph, "pdf", std::chrono::minutes(1), console.progress));
    } else if (extension == ".dot") {
        writeEtAsDot(input, file, console.progress);
    } else {
        writeEtAsGraphMl(input, file, console.progress);
    }
    file.commit();
    return Done;
}

} // namespace tracemend::cli
