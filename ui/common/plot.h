#pragma once

#include "core/stats/comparison.h"

#include <QChartView>
#include <QValueAxis>

namespace graphtune {

struct TimeUnit {
    explicit TimeUnit(double largest) : nanoseconds(largest < 1e6 ? 1e3 : 1e6), name(largest < 1e6 ? "µs" : "ms") {}

    double nanoseconds;
    QString name;
};

/// A small chart in the app's colours that is drawn anew from plain points at each refresh.
class Plot : public QChartView {
    Q_OBJECT

public:
    /// These replace the usual axes of numbers.
    Plot(const char* objectName, QString emptyText, QValueAxis* vertical = nullptr, QValueAxis* horizontal = nullptr);

    /// Removes every series. `title` is HTML.
    void begin(const QString& title);
    /// Sets an axis to a range, with ticks at round numbers.
    void setHorizontal(Interval range, const QString& unit = {}, double leastStep = 0);
    void setVertical(Interval range, const QString& unit = {});

    void addLine(const QList<QPointF>& points, const QPen& pen, const QString& name = {});
    void addArea(const QList<QPointF>& outline, const QColor& ink, const QString& name);
    void addDot(QPointF point, const QColor& ink);
    /// A dashed line across the chart, labelled at its top.
    void addMark(double x, const QString& label);

protected:
    void paintEvent(QPaintEvent* event) override;

    QValueAxis* const m_horizontal;
    QValueAxis* const m_vertical;

private:
    void restyle();
    void add(QAbstractSeries* series);

    QString m_emptyText;
};

} // namespace graphtune
