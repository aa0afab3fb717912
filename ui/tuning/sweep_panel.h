#pragma once

#include "core/session/tuner/sweep.h"
#include "ui/common/plot.h"
#include "ui/document/document.h"

class QCategoryAxis;
class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace graphtune {

/// Charts the launch time against the values of one attribute of the selected kernels.
class SweepPanel : public QWidget {
    Q_OBJECT

public:
    explicit SweepPanel(Document& document);

    bool isRunning() const { return m_sweep && m_sweep->isRunning(); }

private:
    void start();
    void stop();
    void advance();
    void listAttributes();
    void refresh();
    void draw();
    /// Null unless a value is faster than the program's own.
    const SweepPoint* fastest() const;

    Document& m_document;
    std::optional<Sweep> m_sweep;
    std::size_t m_drawnPoints = 0;
    QComboBox* m_attribute;
    QLineEdit* m_values;
    QPushButton* m_button;
    QPushButton* m_use;
    QLabel* m_status;
    QCategoryAxis* m_labels;
    Plot* m_chart;
};

} // namespace graphtune
