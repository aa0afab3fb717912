#include "ui/topology/partition_panel.h"

#include "core/base/text.h"
#include "core/session/demo.h"
#include "core/session/shell_words.h"
#include "ui/common/job_indicator.h"
#include "ui/common/plot.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPainter>
#include <QPushButton>

namespace graphtune {
namespace {

/// The device as a bar, with its parts to scale.
class SplitBar : public QWidget {
public:
    explicit SplitBar(std::function<std::tuple<std::int64_t, Value, int>()> source) : m_source(std::move(source))
    {
        setFixedHeight(36);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        const auto [total, parts, chosen] = m_source();
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(QPen(colour(Role::Line), 1, Qt::DashLine));
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
        double left = 1;
        for (int at = 0; at < std::ssize(parts); ++at) {
            const QRectF box(left + 1, 3,
                             (width() - 2) * static_cast<double>(parts[at]) / static_cast<double>(total) - 2,
                             height() - 6);
            painter.setPen(QPen(colour(Role::Selection), at == chosen ? 2 : 0.5));
            painter.setBrush(tinted(colour(Role::Selection), at == chosen ? 0.3F : 0.12F));
            painter.drawRoundedRect(box, 4, 4);
            painter.setPen(colour(Role::Text));
            painter.drawText(box, Qt::AlignCenter,
                             box.width() > 120  ? qs(counted(parts[at], "compute unit"))
                             : box.width() > 20 ? QString::number(parts[at])
                                                : "");
            left = box.right() + 1;
        }
    }

private:
    std::function<std::tuple<std::int64_t, Value, int>()> m_source;
};

template <typename Widget>
Widget* named(Widget* widget, const char* name)
{
    widget->setObjectName(name);
    return widget;
}

} // namespace

PartitionPanel::PartitionPanel(std::string host)
    : m_host(std::move(host)), m_device(named(new QComboBox, "splitDevice")),
      m_about(makeLabel({}, Emphasis::Quiet, "splitAbout")), m_mode(named(new QComboBox, "splitMode")),
      m_value(named(new QComboBox, "splitValue")), m_problem(makeLabel({}, Emphasis::Normal, "splitProblem")),
      m_preview(new SplitBar(
          [this] { return std::tuple(m_parts.empty() ? 0 : device().computeUnits, m_parts, m_part->currentIndex()); })),
      m_part(named(new QComboBox, "splitPart")), m_command(named(new QLineEdit, "splitCommand")),
      m_run(named(new QPushButton("Run on this part"), "runOnPart")),
      m_scale(named(new QPushButton("Chart the scaling"), "scale")),
      m_chart(new Plot(
          "scaling",
          "Charting runs the program on 1, 2, 4… compute units, and stops it each time once it has been timed."))
{
    m_device->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_mode->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_value->setEditable(true);
    m_value->setCompleter(nullptr);
    m_command->setPlaceholderText("The demo, or your OpenCL program");
    m_mode->setAccessibleName("How to split");
    m_value->setAccessibleName("Into what");
    setTextColour(m_problem, Role::Bad);
    auto* how = new QHBoxLayout;
    how->addWidget(m_mode);
    how->addWidget(m_value, 1);
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(m_run);
    buttons->addWidget(m_scale);
    auto* form = new QFormLayout;
    form->addRow("Device", m_device);
    form->addRow("Split", how);
    form->addRow(m_preview);
    form->addRow("Part", m_part);
    form->addRow("Program", m_command);
    form->addRow(buttons);
    auto* column = new QVBoxLayout(this);
    column->addWidget(m_about);
    column->addLayout(form);
    column->addWidget(m_problem);
    column->addWidget(makeJobIndicator(m_asking));
    column->addWidget(makeJobIndicator(m_scaling));
    column->addWidget(m_chart, 1);
    showParts({});
    m_scale->setEnabled(false);

    connect(m_device, &QComboBox::currentIndexChanged, this, &PartitionPanel::showModes);
    connect(m_mode, &QComboBox::currentIndexChanged, this, &PartitionPanel::showValues);
    connect(m_value, &QComboBox::editTextChanged, this, &PartitionPanel::preview);
    connect(m_part, &QComboBox::currentIndexChanged, m_preview, qOverload<>(&QWidget::update));
    connect(m_run, &QPushButton::clicked, this, [this] { attempt([this] { runOnPart(); }); });
    connect(m_scale, &QPushButton::clicked, this, [this] { attempt([this] { measure(); }); });
    for (auto* job : {&m_asking, &m_scaling})
        connect(job, &Job::failed, this, [this](const QString& message) { setOrHide(m_problem, message); });
}

void PartitionPanel::showEvent(QShowEvent* /*event*/)
{
    if (!m_hasAsked && !m_asking.isRunning())
        m_asking.start(
            "Asking the drivers", [host = m_host](Progress& progress) { return splittableDevices(host, progress); },
            [this](DeviceList list) { showDevices(std::move(list)); });
}

void PartitionPanel::attempt(const std::function<void()>& action)
{
    try {
        setOrHide(m_problem, {});
        action();
    } catch (const Error& error) {
        setOrHide(m_problem, error.what());
    }
}

const SplittableDevice& PartitionPanel::device() const
{
    return m_devices.at(m_device->currentIndex());
}

Split PartitionPanel::split() const
{
    return parseSplit(device(), device().modes.at(m_mode->currentIndex()), m_value->currentText().toStdString());
}

SessionOptions PartitionPanel::program() const
{
    const auto line = m_command->text().trimmed().toStdString();
    return line.empty() ? demoSession({"--opencl"}, m_host)
                        : SessionOptions{.process = parseCommandLine(line, m_host.empty()), .host = m_host};
}

void PartitionPanel::showDevices(DeviceList list)
{
    m_hasAsked = true;
    m_devices = std::move(list.devices);
    m_about->setText("This machine has no CUDA or OpenCL device.");
    for (const auto& each : m_devices)
        m_device->addItem(qs(fmt::format("{} ({})", each.name, backendName(each.backend))));
    if (!list.problems.empty())
        setOrHide(m_problem, qs(list.problems[0]));
}

void PartitionPanel::showModes()
{
    m_about->setText(qs(counted(device().computeUnits, "compute unit") + ". " + describeSplits(device())));
    m_scale->setEnabled(traitsOf(device().backend).runsOnParts && !device().modes.empty());
    m_mode->clear();
    for (const auto mode : device().modes)
        m_mode->addItem(qs(splitModeName(mode)));
}

void PartitionPanel::showValues()
{
    m_value->clear();
    if (m_mode->currentIndex() < 0)
        return;
    const auto mode = device().modes.at(m_mode->currentIndex());
    QStringList values;
    if (mode == SplitMode::ByAffinity)
        std::ranges::transform(device().domains, std::back_inserter(values), qs);
    for (const auto size : device().groupSizes)
        values.prepend(QString::number(size));
    for (auto size = device().computeUnits / 2;
         size > 0 && mode != SplitMode::ByAffinity && device().groupSizes.empty(); size /= 2)
        values << (mode == SplitMode::Equally ? QString::number(size)
                                              : QString("%1,%2").arg(device().computeUnits - size).arg(size));
    m_value->addItems(values);
}

void PartitionPanel::preview()
{
    m_asking.cancel();
    showParts({});
    if (m_mode->currentIndex() < 0 || m_value->currentText().isEmpty())
        return;
    attempt([this] {
        m_asking.start(
            "Splitting",
            [host = m_host, whole = device(), how = split()](Progress& progress) {
                return previewSplit(host, whole, how, progress);
            },
            [this](Value parts) { showParts(std::move(parts)); });
    });
}

void PartitionPanel::showParts(Value parts)
{
    m_parts = std::move(parts);
    m_part->clear();
    for (const auto size : m_parts)
        m_part->addItem(qs(fmt::format("Sub-device {}: {}", m_part->count(), counted(size, "compute unit"))));
    m_run->setEnabled(!m_parts.empty() && traitsOf(device().backend).runsOnParts);
    setOrHide(m_problem, {});
    m_preview->update();
}

void PartitionPanel::runOnPart()
{
    auto options = program();
    confineTo(options, device(), split(), m_part->currentIndex(), m_parts.at(m_part->currentIndex()));
    emit runRequested(options);
}

void PartitionPanel::measure()
{
    constexpr std::size_t launches = 200;
    m_scaling.start(
        "Running",
        [whole = device(), process = program()](Progress& progress) {
            return measureScaling(whole, process, launches, progress);
        },
        [this](const std::vector<ScalingPoint>& points) { showScaling(points); });
}

void PartitionPanel::showScaling(const std::vector<ScalingPoint>& points)
{
    double longest = 0;
    for (const auto& point : points)
        longest = std::max(longest, point.quartiles.high);
    const TimeUnit unit(longest);
    m_chart->begin(QString("<b>Launch time by compute units</b>, %1; dashed is ideal").arg(unit.name));
    const auto most = static_cast<double>(points.back().computeUnits);
    m_chart->setHorizontal({0, most + 1}, {}, 1);
    m_chart->setVertical({0, longest * 1.15 / unit.nanoseconds});
    QList<QPointF> measured;
    QList<QPointF> ideal;
    for (const auto& point : points) {
        const auto units = static_cast<double>(point.computeUnits);
        measured.append({units, point.medianNanoseconds / unit.nanoseconds});
        ideal.append({units, measured[0].y() / units});
        m_chart->addLine(
            {{units, point.quartiles.low / unit.nanoseconds}, {units, point.quartiles.high / unit.nanoseconds}},
            QPen(colour(Role::Original), 2));
        m_chart->addDot(measured.back(), colour(Role::Original));
    }
    m_chart->addLine(ideal, QPen(colour(Role::Line), 1, Qt::DashLine));
    m_chart->addLine(measured, QPen(colour(Role::Original), 1.5), "measured");
}

} // namespace graphtune
