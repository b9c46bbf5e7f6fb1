#include "core/present/Description.h"

#include "core/base/Format.h"
#include "core/base/Json.h"
#include "core/base/Numbers.h"
#include "core/present/Arguments.h"
#include "core/present/OpTable.h"
#include "core/present/RelatedOps.h"

#include "core/present/LeadUp.h"
#include <fmt/format.h>

namespace tracemend {
namespace {

/// A longer list ends with a row that counts the rest.
constexpr std::size_t longestList = 500;

void addFact(Facts& facts, std::string label, std::string value, OpIndex op = none)
{
    if (!value.empty())
        facts.push_back({std::move(label), std::move(value), op});
}

void addSection(Facts& facts, std::string label, std::string value, Facts details, bool isOpen)
{
    if (!details.empty())
        facts.push_back({std::move(label), std::move(value), none, std::move(details), isOpen});
}

void addRest(Facts& facts, std::size_t all)
{
    if (all > longestList)
        addFact(facts, "\u2026", grouped(all - longestList) + " more");
}

/// The recursion is bounded by the limit on nesting.
void addJson(Facts& facts, const std::string& label, const Json& value)
{
    constexpr std::size_t oneLine = 70;
    if (value.is_null() || (value.is_structured() && value.empty()))
        return;
    if (!value.is_structured() || (value.is_array() && jsonText(value).size() <= oneLine))
        return addFact(facts, printable(label), printable(textOf(value)));

    Facts details;
    if (value.is_object() && value.contains("name") && value.contains("value"))
        return addJson(facts, textOf(value["name"]), value["value"]);
    for (const auto& item : value.items())
        addJson(details, item.key(), item.value());
    addSection(facts, printable(label), counted(value.size(), value.is_array() ? "item" : "field"), std::move(details),
               false);
}

void addArguments(Facts& facts, const char* label, const std::vector<Argument>& arguments, bool isOpen)
{
    Facts details;
    for (const Argument& argument : arguments)
        addFact(details, printable(argument.name), printable(argument.text));
    if (details.size() == 1 && details[0].label == "0")
        addFact(facts, label, details[0].value);
    else
        addSection(facts, label, std::to_string(arguments.size()), std::move(details), isOpen);
}

void addLaunched(Facts& facts, const RankScene& scene, const std::vector<OpIndex>& launched)
{
    Facts details;
    Nanos total = 0;
    for (const OpIndex op : launched) {
        total = addTime(total, scene.op(op).duration);
        if (details.size() < longestList)
            addFact(details, durationText(scene.op(op).duration), shortened(scene.model().state.name(op), 300), op);
    }
    addRest(details, launched.size());
    constexpr std::size_t few = 8;
    addSection(facts, "Launched", counted(launched.size(), "device op") + ", " + durationText(total),
               std::move(details), launched.size() <= few);
}

class Describer {
public:
    Describer(const RankScene& scene, OpIndex op, const Json& dump)
        : m_scene(scene), m_model(scene.model()), m_index(op), m_op(scene.op(op)), m_dump(dump)
    {
    }

    Facts run(const Document& document, const std::vector<OpDependency>& edges)
    {
        addTiming();
        if (!m_model.wasRead(m_model.iterationOf(m_index)))
            addFact(m_facts, "Not open", "it lies beside the open iterations; click its own in the strip");
        else if (!m_model.scope.kept(m_index))
            addFact(m_facts, "Not exported", describe(m_model.scope.statuses[m_index]));
        addCommunication(document);
        if (m_op.onDevice())
            addKernel();
        else
            addOperator();
        addFact(m_facts, "Link", m_op.evidence == Evidence::None ? "" : describe(m_op.evidence));
        addEdges("Waits for", edges, true);
        addEdges("Followed by", edges, false);
        addDump();
        return std::move(m_facts);
    }

private:
    void addOp(Facts& facts, std::string label, OpIndex op) const
    {
        if (op != none)
            addFact(facts, std::move(label), opLabel(m_scene.trace(), op), op);
    }

    void addTiming()
    {
        std::string text = m_op.timed() || m_op.duration > 0 ? durationText(m_op.duration) : "not recorded";
        const std::optional<Nanos> own = parseMicros(textOf(member(m_dump, "exclusive_duration")));
        if (own && *own != m_op.duration)
            text += fmt::format(" ({} of its own)", durationText(*own));
        if (m_op.edited || m_op.estimated)
            text += m_op.edited ? ", edited" : ", estimated";
        if (m_op.track != none)
            text += ", in " + printable(m_scene.roles[m_op.track].title);
        addFact(m_facts, "Time", text);
        addFact(m_facts, "Start", cellText(m_scene, m_index, OpColumn::Start));
    }

    void addCommunication(const Document& document)
    {
        const JobDiagnostics& diagnostics = document.diagnostics;
        const auto comms = m_model.state.commsOf(m_index);
        for (const Comm& comm : comms) {
            const std::string group = comm.group.empty() ? "" : ", in group " + shortened(comm.group);
            addFact(m_facts, "Communication", comm.summary() + group);
            addFact(m_facts, "Unknown", comm.unknowns());
        }
        if (comms.empty())
            return;
        const auto [transfer, participant] = findAttendance(diagnostics, m_scene.trace().rank, m_index);
        if (transfer && transfer->start != noTime && transfer->waits.size() > 1) {
            const std::string waited =
                participant == transfer->last
                    ? fmt::format("none: it came last of {} ranks, and the first waited {}", transfer->waits.size(),
                                  durationText(std::ranges::max(transfer->waits)))
                    : fmt::format("{} for rank {}", durationText(transfer->waits[participant]),
                                  rankOf(diagnostics, *transfer, transfer->last));
            addFact(m_facts, "Wait", waited);
            addFact(m_facts, "Transfer", durationText(transfer->transfer));
        }
        addLeadUp(findLeadUp(document, m_scene.trace().rank, m_index));
    }

    void addLeadUp(const LeadUp& leadUp)
    {
        constexpr std::size_t mostNames = 8;
        const bool compares = !leadUp.otherRanks.empty();
        Facts details;
        for (const LeadUp::Row& row : std::span(leadUp.rows).first(std::min(leadUp.rows.size(), mostNames)))
            addFact(details, durationText(row.own) + (compares ? " against " + durationText(row.others) : ""),
                    shortened(row.name, 300) + (row.onDevice ? ", on the device" : ""));
        addSection(m_facts, "Led up to it",
                   "self time since the previous transfer" +
                       (compares ? ", against ranks " + rangesText(leadUp.otherRanks) : ""),
                   std::move(details), compares);
    }

    void addRates()
    {
        for (const auto& [label, key, unit] : {std::tuple("Compute rate", "flops_per_second", "FLOP/s"),
                                               std::tuple("Memory rate", "bytes_per_second", "B/s")}) {
            if (const Json& rate = member(m_dump, key); rate.is_number() && rate > 0)
                addFact(m_facts, label, rateText(rate.get<double>(), unit));
        }
    }

    void addKernel()
    {
        addOp(m_facts, "Launcher", m_op.parent);
        const Json& fields = member(member(member(m_dump, "device_event"), "content"), "args");
        if (fields.contains("grid"))
            addFact(m_facts, "Grid",
                    textOf(fields["grid"]) + " blocks of " + textOf(member(fields, "block")) + " threads");
        addRates();
        if (m_op.parent != none)
            addArguments(m_facts, "Its arguments", signatureOf(m_model, m_op.parent).inputs, false);
    }

    void addOperator()
    {
        const Signature signature = signatureOf(m_model, m_index);
        addArguments(m_facts, "Arguments", signature.inputs, true);
        addArguments(m_facts, "Results", signature.outputs, false);
        addLaunched(m_facts, m_scene, launchedUnder(m_model, m_index));
        addRates();
        if (m_op.parent != none && !m_scene.op(m_op.parent).isRoot())
            addOp(m_facts, "Called by", m_op.parent);
    }

    void addEdges(const char* label, const std::vector<OpDependency>& edges, bool inwards)
    {
        Facts details;
        std::size_t count = 0;
        for (const OpDependency& edge : edges) {
            if ((edge.to == m_index) != inwards)
                continue;
            ++count;
            if (count <= longestList)
                addOp(details, fmt::format("{}, {}", describe(shownKind(m_model, edge)), describe(edge.origin)),
                      inwards ? edge.from : edge.to);
        }
        addRest(details, count);
        addSection(m_facts, label, counted(count, "op"), std::move(details), false);
    }

    void addDump()
    {
        Facts details;
        for (const auto& field : m_dump.items()) {
            if (!field.key().starts_with("edges_"))
                addJson(details, field.key(), field.value());
        }
        addSection(m_facts, "Full dump", "every field, and the records", std::move(details), false);
    }

    const RankScene& m_scene;
    const Model& m_model;
    OpIndex m_index;
    const Op& m_op;
    const Json& m_dump;
    Facts m_facts;
};

} // namespace

std::string rateText(double perSecond, std::string_view unit)
{
    constexpr std::string_view prefixes[] = {"", "k", "M", "G", "T", "P"};
    std::size_t step = 0;
    for (; perSecond >= 999.5 && step + 1 < std::size(prefixes); ++step)
        perSecond /= 1000;
    return fmt::format("{:.3g} {}{}", perSecond, prefixes[step], unit);
}

Facts describeOp(const RankScene& scene, const Document& document, OpIndex op, const Json& dump,
                 const std::vector<OpDependency>& edges)
{
    return Describer(scene, op, dump).run(document, edges);
}

Facts describeCall(const RankScene& scene, CallIndex call)
{
    const Trace& trace = scene.trace();
    const Call& made = trace.calls[call];
    Facts facts;
    addFact(facts, "Time", durationText(made.duration) + ", in " + printable(scene.roles[made.track].title));
    addFact(facts, "Start", cellText(scene, call, OpColumn::Start));
    if (made.op != none)
        addFact(facts, "Called by", opLabel(trace, made.op), made.op);
    addLaunched(facts, scene, launchedBy(scene.model(), call));
    if (const Sync* sync = trace.syncOf(call)) {
        addFact(facts, "Stream", sync->stream == none ? "" : printable(scene.roles[sync->stream].title));
        addFact(facts, "Waits for",
                sync->awaitedStream == none ? "" : printable(scene.roles[sync->awaitedStream].title));
    }
    addFact(facts, "Correlation", made.correlation == noId ? "" : std::to_string(made.correlation));
    addJson(facts, "Event", trace.eventJson(made.event));
    return facts;
}

} // namespace tracemend
