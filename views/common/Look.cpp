#include "views/common/Look.h"

#include "core/base/Assert.h"
#include "core/base/Format.h"
#include "core/import/comm/Libraries.h"

#include <QApplication>
#include <QLabel>
#include <QPainter>
#include <QProxyStyle>
#include <QStyleOption>

namespace tracemend::look {
namespace {

constexpr QColor orange(0xE6, 0x9F, 0x00);
constexpr QColor skyBlue(0x56, 0xB4, 0xE9);
constexpr QColor green(0x00, 0x9E, 0x73);
constexpr QColor blue(0x00, 0x72, 0xB2);
constexpr QColor vermilion(0xD5, 0x5E, 0x00);
constexpr QColor purple(0xCC, 0x79, 0xA7);

QPalette paletteOf(const QColor& window, const QColor& base, const QColor& ink)
{
    QPalette palette(mix(window, ink, 0.03), window);
    palette.setColor(QPalette::Base, base);
    palette.setColor(QPalette::AlternateBase, mix(base, ink, 0.04));
    palette.setColor(QPalette::ToolTipBase, base);
    palette.setColor(QPalette::Highlight, blue);
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::PlaceholderText, mix(base, ink, 0.55));
    palette.setColor(QPalette::Link, mix(blue, ink, 0.3));
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, ink);
        palette.setColor(QPalette::Disabled, role, mix(window, ink, 0.4));
    }
    return palette;
}

/// Fusion outlines a check box in a darker shade of the window, which a dark theme swallows.
class Style : public QProxyStyle {
public:
    Style() : QProxyStyle("fusion") {}

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override
    {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        if (element == PE_IndicatorCheckBox && isDark(option->palette)) {
            painter->save();
            painter->setPen(tone(option->palette, 0.55));
            painter->setBrush(Qt::NoBrush);
            painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
            painter->restore();
        }
    }
};

} // namespace

QColor mix(const QColor& a, const QColor& b, double share)
{
    const auto part = [share](int from, int to) { return static_cast<int>(from + (to - from) * share); };
    return {part(a.red(), b.red()), part(a.green(), b.green()), part(a.blue(), b.blue())};
}

QColor tone(const QPalette& palette, double share)
{
    return mix(palette.color(QPalette::Base), palette.color(QPalette::Text), share);
}

bool isDark(const QPalette& palette)
{
    return palette.color(QPalette::Base).lightness() < 128;
}

void applyTheme(Theme theme)
{
    static const bool systemIsDark = isDark(QApplication::palette());
    if (!dynamic_cast<Style*>(QApplication::style()))
        QApplication::setStyle(new Style);
    const bool dark = theme == Theme::Dark || (theme == Theme::System && systemIsDark);
    QApplication::setPalette(dark ? paletteOf({0x3A, 0x3E, 0x45}, {0x1E, 0x20, 0x24}, {0xE4, 0xE6, 0xEA})
                                  : paletteOf({0xF1, 0xF2, 0xF4}, Qt::white, {0x1B, 0x1F, 0x24}));
}

QColor sliceColour(const Names& names, NameId name, bool onDevice)
{
    const NameTraits traits = names.traits(name);
    if (traits.gloo || traits.commAnnotation || (onDevice && findKernel(names[name])))
        return mix(purple, Qt::white, 0.3);
    unsigned hash = 0;
    for (const char c : std::string_view(names[name]).substr(0, 64))
        hash = c >= '0' && c <= '9' ? hash : hash * 31 + static_cast<unsigned char>(c);
    const int hue = onDevice ? 135 + static_cast<int>(hash % 35) : 190 + static_cast<int>(hash % 46);
    return QColor::fromHsl(hue, (onDevice ? 95 : 125) + static_cast<int>(hash / 64 % 40),
                           172 + static_cast<int>(hash / 4096 % 32))
        .toRgb();
}

QColor kindColour(SliceKind kind)
{
    switch (kind) {
    case SliceKind::Annotation:
        return {0xD9, 0xD2, 0xB6};
    case SliceKind::Operator:
        return mix(skyBlue, Qt::white, 0.45);
    case SliceKind::Backward:
        return {0x9F, 0xA8, 0xE8};
    case SliceKind::Kernel:
        return mix(green, Qt::white, 0.5);
    case SliceKind::Copy:
        return {0xD2, 0xA6, 0x79};
    case SliceKind::Communication:
        return mix(purple, Qt::white, 0.3);
    case SliceKind::Call:
        return {0xC3, 0xC7, 0xCD};
    }
    TRACEMEND_UNREACHABLE();
}

QColor evidenceColour(Evidence evidence)
{
    switch (evidence) {
    case Evidence::RecordId:
    case Evidence::Correlation:
        return mix(green, Qt::white, 0.45);
    case Evidence::SequenceNumber:
    case Evidence::Flow:
    case Evidence::ExternalId:
        return mix(blue, Qt::white, 0.45);
    case Evidence::Structure:
    case Evidence::LaunchOrder:
    case Evidence::Neighbours:
        return mix(skyBlue, Qt::white, 0.5);
    case Evidence::OwnEvent:
    case Evidence::Stored:
        return kindColour(SliceKind::Call);
    case Evidence::ByHand:
        return mix(purple, Qt::white, 0.3);
    case Evidence::None:
        return mix(orange, Qt::white, 0.35);
    }
    TRACEMEND_UNREACHABLE();
}

std::vector<Swatch> swatchesOf(ColourBy colouring)
{
    const auto kind = [](SliceKind which, const QString& text) { return Swatch{kindColour(which), text}; };
    const auto evidence = [](Evidence which, const QString& text) { return Swatch{evidenceColour(which), text}; };
    switch (colouring) {
    case ColourBy::Name:
        return {kind(SliceKind::Operator, QObject::tr("operators")), kind(SliceKind::Kernel, QObject::tr("device ops")),
                kind(SliceKind::Communication, QObject::tr("communication")),
                kind(SliceKind::Call, QObject::tr("runtime calls"))};
    case ColourBy::Kind:
        return {kind(SliceKind::Annotation, QObject::tr("annotation")),
                kind(SliceKind::Operator, QObject::tr("operator")),
                kind(SliceKind::Backward, QObject::tr("backward")),
                kind(SliceKind::Kernel, QObject::tr("kernel")),
                kind(SliceKind::Copy, QObject::tr("copy")),
                kind(SliceKind::Communication, QObject::tr("communication")),
                kind(SliceKind::Call, QObject::tr("call"))};
    case ColourBy::Evidence:
        return {evidence(Evidence::RecordId, QObject::tr("id")),
                evidence(Evidence::SequenceNumber, QObject::tr("sequence number or flow")),
                evidence(Evidence::Structure, QObject::tr("structure")),
                evidence(Evidence::ByHand, QObject::tr("repair")),
                evidence(Evidence::Stored, QObject::tr("as read")),
                evidence(Evidence::None, QObject::tr("no link"))};
    }
    TRACEMEND_UNREACHABLE();
}

QColor highlight()
{
    return {0xF0, 0xE4, 0x42};
}

QColor dimmed(const QColor& colour, const QPalette& palette)
{
    return mix(colour, tone(palette, 0.08), 0.8);
}

QColor accent()
{
    return blue;
}

QColor sliceInk()
{
    return {0x14, 0x18, 0x1E};
}

QColor markColour(Mark mark)
{
    return mark >= Mark::Error ? vermilion : orange;
}

QColor partColour(StepPart part)
{
    const QColor colours[stepPartCount] = {kindColour(SliceKind::Kernel), kindColour(SliceKind::Communication),
                                           mix(orange, Qt::white, 0.3),   kindColour(SliceKind::Operator),
                                           kindColour(SliceKind::Call),   kindColour(SliceKind::Annotation)};
    return colours[static_cast<std::size_t>(part)];
}

QColor edgeColour(EdgeKind kind, const QPalette& palette)
{
    switch (kind) {
    case EdgeKind::Call:
        return tone(palette, 0.35);
    case EdgeKind::ProgramOrder:
        return tone(palette, 0.8);
    case EdgeKind::Launch:
        return isDark(palette) ? skyBlue : blue;
    case EdgeKind::StreamOrder:
        return green;
    case EdgeKind::StreamWait:
        return purple;
    case EdgeKind::HostWait:
        return orange;
    case EdgeKind::HandOff:
        return vermilion;
    case EdgeKind::Tensor:
        return mix(purple, skyBlue, 0.5);
    case EdgeKind::GroupOrder:
        return mix(purple, tone(palette, 1), 0.45);
    case EdgeKind::Data:
        return tone(palette, 0.6);
    }
    TRACEMEND_UNREACHABLE();
}

void drawMark(QPainter& painter, Mark mark, QPointF centre, double radius)
{
    const auto at = [&](double x, double y) { return centre + QPointF(x, y) * radius; };
    painter.setPen(Qt::NoPen);
    painter.setBrush(markColour(mark));
    if (mark == Mark::Unlinked || mark == Mark::Warning) {
        const double tip = mark == Mark::Unlinked ? 1 : -1;
        painter.drawPolygon(QPolygonF({at(-1, -0.9 * tip), at(1, -0.9 * tip), at(0, tip)}));
    } else if (mark == Mark::NoTime) {
        painter.drawPolygon(QPolygonF({at(-1, 0), at(0, -1), at(1, 0), at(0, 1)}));
    } else if (mark == Mark::Error) {
        painter.drawRect(QRectF(at(-0.8, -0.8), at(0.8, 0.8)));
    } else if (mark == Mark::InCycle) {
        painter.setPen(QPen(markColour(mark), radius * 0.5));
        painter.setBrush(Qt::NoBrush);
        painter.drawEllipse(centre, radius * 0.75, radius * 0.75);
    }
}

QIcon markIcon(Mark mark)
{
    QPixmap pixmap(48, 48);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    drawMark(painter, mark, {24, 24}, 18);
    painter.end();
    QIcon icon(pixmap);
    icon.addPixmap(pixmap, QIcon::Selected); // or the style would tint it
    return icon;
}

QString markText(Mark mark)
{
    const QString texts[] = {{},

                             QObject::tr("has a warning"),
                             QObject::tr("no valid time"),
                             QObject::tr("unlinked"),
                             QObject::tr("has an error"),
                             QObject::tr("in a cycle")};
    return texts[static_cast<std::size_t>(mark)];
}

QString plainTip(const QString& text)
{
    return "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString plainCaption(QString text)
{
    return text.replace('&', "&&");
}

QString sentence(std::string_view utf8)
{
    QString result = text(utf8);
    return result.replace(0, 1, result.left(1).toUpper());
}

QLabel* plainLabel(const QString& text, bool bold)
{
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    QFont font = label->font();
    font.setBold(bold);
    label->setFont(font);
    return label;
}

QString opTip(const RankScene& scene, OpIndex op)
{
    const Op& subject = scene.op(op);
    std::string tip = shortened(scene.model().state.name(op), 300) + '\n' +
                      (subject.timed() ? durationText(subject.duration) : "no time");
    for (const Comm& comm : scene.model().state.commsOf(op))
        tip += '\n' + comm.summary();
    if (!scene.model().scope.kept(op))
        tip += std::string("\nNot exported: ") + describe(scene.model().scope.statuses[op]);
    return plainTip(text(tip) + (scene.marks[op] == Mark::None ? QString() : "\n" + markText(scene.marks[op])));
}

} // namespace tracemend::look
