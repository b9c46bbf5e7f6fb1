#include "core/diagnose/SimulatorChecks.h"

#include "core/base/Format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tracemend {
namespace {

/// Lifts one limit of the simulator at a time, and names the one that brings its time nearest to the expected.
std::string findCause(const Simulation& simulation, const World& world, const JobPlan& plan, Nanos simulated,
                      Nanos expected, const Progress& progress)
{
    const bool hasCopies = std::ranges::any_of(world.ranks, &World::Rank::isCopy);
    const std::pair<Simulation::Variant, const char*> causes[] = {
        {{.hasMeasuredTransfers = true},
         hasCopies && simulated < expected ? "The recorded transfers include waiting for ranks that were not recorded, "
                                             "and their copies are never late."
                                           : "The transfers took other times than the simulator's network gives them."},
        {{.resources = {true, true, false}},
         "Collectives and sends ran side by side, and the simulator runs one at a time."},
        {{.resources = {true, false, true}},
         "Kernels ran side by side in several streams, and the simulator has one compute unit."},
        {{.resources = {false, true, true}},
         "Threads ran side by side, and the simulator has one CPU unit. Exporting the device's nodes alone avoids "
         "that."}};
    Nanos leastError = std::abs(simulated - expected) * 2 / 3;
    const char* cause = nullptr;
    for (const auto& [variant, text] : causes) {
        const Simulation::Result result = simulation.run(variant, progress);
        if (const Nanos error = std::abs(result.length - expected); result.deadlock.empty() && error < leastError) {
            leastError = error;
            cause = text;
        }
    }
    if (cause)
        return cause;
    if (simulated > expected)
        return "Threads, kernels and transfers ran side by side, and the simulator runs one of each at a time.";
    if (constexpr double poorFit = 0.5; plan.hardware.fitError > poorFit)
        return "The transfers took longer than the simulator's network gives them, and no one speed fits them all.";
    if (plan.dropHost)
        return "The host's time is part of the step, and the export leaves it out.";
    return "A thread or a stream waited for no known reason while another worked, and the simulator cannot wait "
           "without holding up that work.";
}

} // namespace

std::optional<Problem> checkSimulatedTime(const Simulation& simulation, const World& world, const JobPlan& plan,
                                          Nanos simulated, Nanos expected, const Progress& progress)
{
    // 3% is tolerated. A short run has more noise, and may be off by a millisecond, up to 5%.
    const Nanos tolerated = std::clamp(1000 * microsecond, scaled(expected, 0.03), scaled(expected, 0.05));
    if (expected == 0 || std::abs(simulated - expected) <= tolerated)
        return std::nullopt;
    const double error = static_cast<double>(simulated - expected) / static_cast<double>(expected);
    Problem problem(ProblemKind::SimulatorMismatch, 1,
                    fmt::format("ASTRA-sim will replay {} as {} ({:+.0f}%)", durationText(expected),
                                durationText(simulated), 100 * error),
                    findCause(simulation, world, plan, simulated, expected, progress));
    problem.rank = world.ranks.front().source->rank;
    problem.suggestion = {
        "compare simulated runs with each other, and not with the measured time", {makeAcceptance(problem)}, false};
    return problem;
}

std::optional<Problem> checkHardware(const Hardware& hardware)
{
    if (hardware.defaults.empty())
        return std::nullopt;
    Problem problem(ProblemKind::UncertainHardware, hardware.defaults.size(),
                    "The traces do not settle the simulated hardware",
                    fmt::format("{}", fmt::join(hardware.defaults, " ")));
    problem.suggestion.text = "enter your machine's values in the network and system files";
    return problem;
}

} // namespace tracemend
