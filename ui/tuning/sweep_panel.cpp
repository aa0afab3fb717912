#include "ui/tuning/sweep_panel.h"

#include "core/base/text.h"
#include "core/model/rules/edit_rules.h"
#include "ui/common/text.h"

#include <QCategoryAxis>
#include <QComboBox>
#include <QHBoxLayout>
#include <QLineEdit>
#include <QPushButton>

namespace graphtune {

SweepPanel::SweepPanel(Document& document)
    : m_document(document), m_attribute(new QComboBox), m_values(new QLineEdit), m_button(new QPushButton),
      m_use(new QPushButton("Use the fastest")), m_status(makeLabel({}, Emphasis::Quiet, "sweepStatus")),
      m_labels(new QCategoryAxis),
      m_chart(new Plot("sweepChart", "Each value is compared with the original, and charted here.", nullptr, m_labels))
{
    setAutoFillBackground(true);
    setBackgroundRole(QPalette::Base);
    m_attribute->setObjectName("sweepAttribute");
    m_attribute->setAccessibleName("Attribute to sweep");
    m_values->setObjectName("sweepValues");
    m_values->setAccessibleName("Values to try");
    m_values->setPlaceholderText("The usual values, or: 32x8 64x4");
    m_button->setObjectName("toggleSweep");
    m_use->setObjectName("useFastest");
    m_labels->setLabelsPosition(QCategoryAxis::AxisLabelsPositionOnValue);
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(m_button);
    buttons->addWidget(m_use);
    auto* controls = new QWidget;
    controls->setFixedWidth(250);
    auto* column = new QVBoxLayout(controls);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(m_attribute);
    column->addWidget(m_values);
    column->addLayout(buttons);
    column->addWidget(m_status);
    column->addStretch();
    auto* row = new QHBoxLayout(this);
    row->addWidget(controls);
    row->addWidget(m_chart, 1);

    connect(m_button, &QPushButton::clicked, this, [this] { isRunning() ? stop() : start(); });
    connect(m_use, &QPushButton::clicked, this, [this] {
        if (m_sweep->plan().graph != m_document.currentId())
            m_document.setCurrent(m_sweep->plan().graph);
        auto edits = fastest()->edits;
        edits.insert(m_document.draft().begin(), m_document.draft().end());
        m_document.setDraft(std::move(edits), "the sweep's fastest value");
    });
    connect(&document, &Document::captureChanged, this, &SweepPanel::advance);
    connect(&document, &Document::currentChanged, this, &SweepPanel::listAttributes);
    for (const auto signal : {&Document::selectionChanged, &Document::ended})
        connect(&document, signal, this, &SweepPanel::refresh);
    listAttributes();
}

void SweepPanel::listAttributes()
{
    m_attribute->clear();
    for (const auto& info : editTable())
        if (m_document.current() && unavailableReason(m_document.current()->graph.frame(), info.id).empty() &&
            info.hazard != Hazard::Always)
            m_attribute->addItem(qs(info.label), qs(info.key));
    refresh();
}

void SweepPanel::start()
{
    SweepPlan plan;
    plan.graph = m_document.currentId();
    plan.nodes = m_document.selectedKernels();
    plan.kind = editKindByKey(m_attribute->currentData().toString().toStdString()).value_or(plan.kind);
    try {
        for (const auto& word : m_values->text().simplified().split(' ', Qt::SkipEmptyParts)) {
            const auto value = parseValue(plan.kind, word.toStdString());
            if (!value)
                throw Error("{}", value.error());
            plan.values.push_back(*value);
        }
        m_sweep = Sweep(plan, *m_document.current()->graph, [this] { return m_document.session()->claim(); });
        m_drawnPoints = SIZE_MAX;
        m_document.setEager(true);
        advance();
    } catch (const Error& error) {
        emit m_document.problem(error.what());
    }
}

void SweepPanel::stop()
{
    if (!isRunning())
        return;
    m_sweep->stop(m_document.capture());
    m_document.setEager(false);
    refresh();
}

void SweepPanel::advance()
{
    if (!isRunning())
        return;
    try {
        m_sweep->advance(m_document.capture());
    } catch (const Error& error) {
        emit m_document.problem(error.what());
    }
    m_document.setEager(isRunning());
    refresh();
}

const SweepPoint* SweepPanel::fastest() const
{
    const SweepPoint* best = nullptr;
    for (const auto& point : m_sweep ? std::span(m_sweep->points()) : std::span<const SweepPoint>())
        if (point.estimate.verdict == Verdict::Faster && (!best || point.estimate.speedup > best->estimate.speedup))
            best = &point;
    return best;
}

void SweepPanel::refresh()
{
    const auto kernels = m_document.current() ? m_document.selectedKernels().size() : 0;
    m_button->setText(isRunning() ? "Stop" : "Sweep");
    m_button->setEnabled(isRunning() || (m_document.isLive() && kernels > 0 && m_attribute->count() > 0));
    m_use->setEnabled(!isRunning() && fastest());
    m_status->setText(isRunning()    ? QString("Sweeping… %1%").arg(qRound(100 * m_sweep->done()))
                      : kernels == 0 ? QString("Select the kernels to sweep.")
                                     : qs(counted(kernels, "kernel") + " selected."));
    const std::size_t measured = m_sweep ? std::ranges::count_if(m_sweep->points(), &SweepPoint::measured) : 0;
    if (std::exchange(m_drawnPoints, measured) != measured)
        draw();
}

void SweepPanel::draw()
{
    const double original = m_sweep->originalNanoseconds();
    const auto& points = m_sweep->points();
    Interval range{original, original};
    for (const auto& point : points) {
        const double time = point.time(original).value_or(original);
        const auto own = point.range(original).value_or(Interval{time, time});
        range = {std::min(range.low, own.low), std::max(range.high, own.high)};
    }
    const TimeUnit unit(range.high);
    const auto kind = m_sweep->plan().kind;
    m_chart->begin(QString("<b>Time by %1</b>, %2, with 95% intervals; dashed: the original")
                       .arg(qs(describe(kind).label).toLower(), unit.name));
    for (const auto& label : m_labels->categoriesLabels())
        m_labels->remove(label);
    if (original == 0)
        return;
    const double padding = std::max(range.high - range.low, original * 0.02) * 0.15;
    const double end = static_cast<double>(points.size()) + 0.5;
    m_labels->setRange(0.5, end);
    m_chart->setVertical(
        {std::max(0.0, range.low - padding) / unit.nanoseconds, (range.high + padding) / unit.nanoseconds});
    m_chart->addLine({{0.5, original / unit.nanoseconds}, {end, original / unit.nanoseconds}},
                     QPen(colour(Role::Original), 1, Qt::DashLine));
    double x = 0;
    for (const auto& point : points) {
        m_labels->append(qs(formatValue(kind, point.value)).toHtmlEscaped(), ++x);
        const auto ink = point.edits.empty() ? colour(Role::Original) : colour(point.estimate.verdict);
        if (const auto own = point.range(original))
            m_chart->addLine({{x, own->low / unit.nanoseconds}, {x, own->high / unit.nanoseconds}}, QPen(ink, 2));
        if (const auto time = point.time(original))
            m_chart->addDot({x, *time / unit.nanoseconds}, ink);
    }
}

} // namespace graphtune
