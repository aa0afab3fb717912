#include "ui/common/job_indicator.h"

#include "ui/common/text.h"

#include <QHBoxLayout>
#include <QProgressBar>
#include <QPushButton>
#include <QTimer>

namespace graphtune {

QWidget* makeJobIndicator(Job& job)
{
    constexpr int steps = 100;
    auto* indicator = new QWidget;
    auto* title = makeLabel();
    auto* bar = new QProgressBar;
    auto* cancel = new QPushButton("Cancel");
    title->setWordWrap(false);
    bar->setTextVisible(false);
    bar->setFixedWidth(200);
    auto* row = new QHBoxLayout(indicator);
    row->addStretch();
    row->addWidget(title);
    row->addWidget(bar);
    row->addWidget(cancel);
    row->addStretch();
    indicator->hide();

    auto* timer = new QTimer(indicator);
    timer->setInterval(150);
    QObject::connect(cancel, &QPushButton::clicked, &job, &Job::cancel);
    QObject::connect(timer, &QTimer::timeout, &job, [=, &job] {
        title->setText(job.title());
        bar->setMaximum(job.done() > 0 ? steps : 0);
        bar->setValue(qRound(job.done() * steps));
        indicator->show();
    });
    const auto follow = [=, &job] {
        if (job.isRunning()) {
            timer->start();
        } else {
            timer->stop();
            indicator->hide();
        }
    };
    QObject::connect(&job, &Job::runningChanged, indicator, follow);
    follow();
    return indicator;
}

} // namespace graphtune
