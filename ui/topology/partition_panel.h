#pragma once

#include "core/session/partitions.h"
#include "ui/common/job.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace graphtune {

class Plot;

/// How a machine's devices can be split, with a preview, a way to run on a part, and a scaling chart.
class PartitionPanel : public QWidget {
    Q_OBJECT

public:
    explicit PartitionPanel(std::string host);

signals:
    void runRequested(const graphtune::SessionOptions& options);

protected:
    /// The drivers are asked only once the panel is looked at.
    void showEvent(QShowEvent* event) override;

private:
    void showDevices(DeviceList list);
    void showModes();
    void showValues();
    void preview();
    void showParts(Value parts);
    void runOnPart();
    void measure();
    void showScaling(const std::vector<ScalingPoint>& points);
    const SplittableDevice& device() const;
    Split split() const;
    SessionOptions program() const;
    /// Shows an Error that `action` throws.
    void attempt(const std::function<void()>& action);

    std::string m_host;
    Job m_asking;
    Job m_scaling;
    bool m_hasAsked = false;
    std::vector<SplittableDevice> m_devices;
    Value m_parts;
    QComboBox* m_device;
    QLabel* m_about;
    QComboBox* m_mode;
    QComboBox* m_value;
    QLabel* m_problem;
    QWidget* m_preview;
    QComboBox* m_part;
    QLineEdit* m_command;
    QPushButton* m_run;
    QPushButton* m_scale;
    Plot* m_chart;
};

} // namespace graphtune
