#include "views/dialogs/RepairDialogs.h"

#include "core/base/Format.h"
#include "core/base/Limits.h"
#include "core/base/Numbers.h"
#include "views/common/Look.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <fmt/ranges.h>

namespace tracemend {
namespace {

/// Reads a field that may be left empty. False if it holds anything but a value within the bounds.
template <typename Value, typename Parse>
bool readField(const QLineEdit* field, Parse parse, std::int64_t lowest, std::int64_t highest,
               std::optional<Value>& value)
{
    const std::string text = field->text().trimmed().toStdString();
    const auto parsed = parse(text);
    if (parsed && static_cast<std::int64_t>(*parsed) >= lowest && static_cast<std::int64_t>(*parsed) <= highest)
        value = static_cast<Value>(*parsed);
    return text.empty() || value;
}

std::optional<Selector> selectorOf(const QLineEdit* field)
{
    try {
        return Selector::parse(field->text().toStdString());
    } catch (const Failure&) {
        return std::nullopt;
    }
}

/// The choices of a type are the known ones, then plain compute, and then this one.
constexpr int unchangedType = static_cast<int>(CommType::Unknown) + 1;

/// The type, size, group and peer on which all the ops agree. To offer one op's value would overwrite the others'.
CommEdit sharedValues(const Repaired& state, const std::vector<OpIndex>& ops)
{
    std::optional<CommEdit> shared;
    const auto keepIfSame = [](auto& kept, const auto& value) {
        if (kept != value)
            kept.reset();
    };
    const auto add = [&](const Comm& comm) {
        if (!shared)
            shared = CommEdit{comm.type, comm.bytes, comm.group, comm.peer};
        keepIfSame(shared->type, comm.type);
        keepIfSame(shared->bytes, comm.bytes);
        keepIfSame(shared->group, comm.group);
        keepIfSame(shared->peer, comm.peer);
    };
    const Comm compute;
    for (const OpIndex op : ops) {
        const std::span<const Comm> comms = state.commsOf(op);
        std::ranges::for_each(comms.empty() ? std::span(&compute, 1) : comms, add);
    }
    return shared.value_or(CommEdit{.type = CommType::Unknown});
}

std::string numberOrNothing(std::int64_t number)
{
    return number < 0 ? "" : std::to_string(number);
}

} // namespace

RepairDialog::RepairDialog(ScenePtr scene, std::vector<OpIndex> targets, const QString& title, const QString& hint,
                           QWidget* parent)
    : QDialog(parent), m_scene(std::move(scene)), m_targets(std::move(targets)), m_form(new QFormLayout)
{
    setWindowTitle(title);
    setAttribute(Qt::WA_DeleteOnClose);
    setMinimumWidth(420);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    m_ok = buttons->button(QDialogButtonBox::Ok);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(look::plainLabel(hint));
    layout->addLayout(m_form);
    layout->addWidget(m_fault = look::plainLabel());
    layout->addWidget(buttons);
}

QLineEdit* RepairDialog::addField(const QString& label, const char* name, const std::string& value)
{
    auto* field = new QLineEdit(look::text(value));
    field->setObjectName(name);
    field->setPlaceholderText(tr("unchanged"));
    m_form->addRow(label, field);
    connect(field, &QLineEdit::textChanged, this, &RepairDialog::validate);
    return field;
}

QLineEdit* RepairDialog::addPatternField()
{
    QLineEdit* field =
        addField(tr("&Name:"), "pattern",
                 m_targets.empty() ? "" : Selector::patternOf(m_scene->model().state.name(m_targets.front())));
    field->setPlaceholderText(tr("such as *gemm* or *gemm*@0-3"));
    field->setCursorPosition(0);
    return field;
}

void RepairDialog::showEvent(QShowEvent* event)
{
    QDialog::showEvent(event);
    validate();
    m_form->itemAt(0, QFormLayout::FieldRole)->widget()->setFocus(Qt::TabFocusReason);
}

void RepairDialog::validate()
{
    m_ok->setEnabled(read().has_value());
    m_fault->setText(m_ok->isEnabled() ? QString() : requirement());
}

TimeDialog::TimeDialog(ScenePtr shown, std::vector<OpIndex> ops, QWidget* parent)
    : RepairDialog(std::move(shown), std::move(ops), tr("Set Time"),
                   tr("The start counts from the beginning of the timeline. Of several ops, the earliest starts there "
                      "and the rest move with it."),
                   parent),
      m_origin(scene().timeline.begin == noTime ? microsecond : scene().timeline.begin)
{
    const Op* op = targets().size() == 1 ? &scene().op(targets().front()) : nullptr;
    m_start = addField(tr("&Start (µs):"), "start", op && op->timed() ? microsText(op->start - m_origin) : "");
    m_duration = addField(tr("&Duration (µs):"), "duration", op ? microsText(op->duration) : "");
}

std::optional<Repair> TimeDialog::read() const
{
    std::optional<Nanos> start;
    std::optional<Nanos> duration;
    if (!readField(m_start, parseMicros, 1 - m_origin, maxDuration, start) ||
        !readField(m_duration, parseMicros, 0, maxDuration, duration) || (!start && !duration))
        return std::nullopt;
    return makeSetTime(scene().trace(), targets(), start ? std::optional(addTime(m_origin, *start)) : std::nullopt,
                       duration);
}

ClockDialog::ClockDialog(ScenePtr shown, std::vector<OpIndex> ops, QWidget* parent)
    : RepairDialog(std::move(shown), std::move(ops), tr("Shift the Device Clock"),
                   tr("Every device op of this rank moves later by this much, or earlier if it is negative."), parent),
      m_shift(addField(tr("&Shift (µs):"), "shift", ""))
{
}

std::optional<Repair> ClockDialog::read() const
{
    std::optional<Nanos> shift;
    readField(m_shift, parseMicros, -maxDuration, maxDuration, shift);
    return shift ? std::optional(makeShiftClock(scene().trace(), *shift)) : std::nullopt;
}

ScaleDialog::ScaleDialog(ScenePtr shown, std::vector<OpIndex> ops, QWidget* parent)
    : RepairDialog(std::move(shown), std::move(ops), tr("Scale Time"),
                   tr("All ops with such a name take this many times as long, and what depends on them moves. * stands "
                      "for any text. End the name with @1 or @0-3 to choose ranks."),
                   parent),
      m_factor(addField(tr("&Factor:"), "factor", "2")), m_pattern(addPatternField())
{
    m_factor->setPlaceholderText({});
}

void ScaleDialog::makeRule(const std::string& pattern)
{
    m_pattern->setText(look::text(pattern));
    m_pattern->setCursorPosition(0);
}

std::optional<Repair> ScaleDialog::read() const
{
    bool isNumber = false;
    const double factor = m_factor->text().toDouble(&isNumber);
    const std::optional<Selector> selector = selectorOf(m_pattern);
    const bool isFactor = isNumber && factor >= 0 && factor <= action::Scale::largestFactor;
    return isFactor && selector ? std::optional(makeScale({*selector, factor})) : std::nullopt;
}

CommDialog::CommDialog(ScenePtr shown, std::vector<OpIndex> ops, QWidget* parent)
    : RepairDialog(std::move(shown), std::move(ops), tr("Edit Communication"),
                   tr("The size is this rank's input. Group 0 is all ranks, and a peer is a global rank."), parent),
      m_type(new QComboBox)
{
    const CommEdit shared = sharedValues(scene().model().state, targets());
    m_type->setObjectName("type");
    for (int type = 0; type < static_cast<int>(CommType::Unknown); ++type)
        m_type->addItem(describe(static_cast<CommType>(type)));
    m_type->addItem(tr("none: plain compute"));
    if (!shared.type)
        m_type->addItem(tr("unchanged"));
    m_type->setCurrentIndex(shared.type ? static_cast<int>(*shared.type) : unchangedType);
    form().addRow(tr("&Type:"), m_type);
    m_bytes = addField(tr("&Size (bytes):"), "bytes", numberOrNothing(shared.bytes.value_or(-1)));
    m_group = addField(tr("&Group:"), "group", shared.group.value_or(""));
    m_peer = addField(tr("&Peer:"), "peer", numberOrNothing(shared.peer.value_or(-1)));
    const auto comms = scene().model().state.commsOf(targets().empty() ? none : targets().front());
    if (!comms.empty() && comms.front().group.empty() && !comms.front().candidateGroups.empty())
        m_group->setPlaceholderText(
            tr("one of %1").arg(look::text(fmt::to_string(fmt::join(comms.front().candidateGroups, ", ")))));

    m_asRule = new QCheckBox(tr("Make a &rule for all ops with such a name, on all ranks"));
    m_asRule->setObjectName("asRule");
    m_asRule->setToolTip(
        tr("A rule also fits your next capture. It skips ops that are known to have another type, size or group."));
    form().addRow(m_asRule);
    m_pattern = addPatternField();
    connect(m_asRule, &QCheckBox::toggled, this, &CommDialog::showScope);
    connect(m_type, &QComboBox::currentIndexChanged, this, &CommDialog::validate);
    showScope();
}

void CommDialog::makeRule(const std::string& pattern)
{
    m_asRule->setChecked(true);
    m_pattern->setText(look::text(pattern));
    m_pattern->setCursorPosition(0);
    if (m_type->currentIndex() == static_cast<int>(CommType::Unknown))
        m_type->setCurrentIndex(static_cast<int>(CommType::AllReduce));
}

void CommDialog::showScope()
{
    m_pattern->setEnabled(m_asRule->isChecked());
    m_peer->setEnabled(!m_asRule->isChecked());
    validate();
}

std::optional<Repair> CommDialog::read() const
{
    CommEdit edit;
    if (m_type->currentIndex() != unchangedType)
        edit.type = static_cast<CommType>(m_type->currentIndex());
    if (!m_group->text().trimmed().isEmpty())
        edit.group = m_group->text().trimmed().toStdString();
    const bool valid = readField(m_bytes, parseInteger, 0, maxCommBytes, edit.bytes) &&
                       readField(m_peer, parseInteger, 0, limits::ranks - 1, edit.peer);
    if (!valid)
        return std::nullopt;
    if (!m_asRule->isChecked()) {
        std::vector<OpIndex> edited = targets();
        if (!edit.type)
            std::erase_if(edited, [this](OpIndex op) { return scene().model().state.commsOf(op).empty(); });
        return makeEditComm(scene().trace(), edited, edit);
    }

    const std::optional<Selector> selector = selectorOf(m_pattern);
    if (!selector || !edit.type)
        return std::nullopt;
    if (edit.type == CommType::Unknown)
        return makeMarkComm({.selector = *selector});
    return makeMarkComm({*selector, *edit.type, edit.bytes, edit.group});
}

} // namespace tracemend
